// Command hyp-status shows what the org sees, and whether export is working.
package main

import (
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypstatus"
)

func main() { cli.Main(hypstatus.Command()) }
