// Command hyp-central is the server that hyp-export and HypAware send rows to.
package main

import (
	"hypkit/lib/cli"
	"hypkit/lib/cli/hypcentral"
)

func main() { cli.Main(hypcentral.Command()) }
