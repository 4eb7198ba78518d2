// Command hyp-policy chooses what leaves this machine, and where it goes.
package main

import (
	"hypkit/lib/cli"
	"hypkit/lib/cli/hyppolicy"
)

func main() { cli.Main(hyppolicy.Command()) }
