// Command hyp-replay sends a client's cached history to the org, with consent.
package main

import (
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypreplay"
)

func main() { cli.Main(hypreplay.Command()) }
