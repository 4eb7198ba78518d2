// Command hyp-export sends each destination its pending rows.
package main

import (
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypexport"
)

func main() { cli.Main(hypexport.Command()) }
