// Command hyp-ingest adds rows to the cache, and prunes them.
package main

import (
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypingest"
)

func main() { cli.Main(hypingest.Command()) }
