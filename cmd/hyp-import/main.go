// Command hyp-import adds rows to the cache, and prunes them.
package main

import (
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypimport"
)

func main() { cli.Main(hypimport.Command()) }
