// Package build says which build of hypkit this is.
package build

// Version is set by the linker.
var Version = "dev"
