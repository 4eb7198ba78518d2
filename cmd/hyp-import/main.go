// Command hyp-import records the agents' own transcripts in the cache.
package main

import (
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypimport"
)

func main() { cli.Main(hypimport.Command()) }
