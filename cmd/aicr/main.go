// Command aicr bundles a GPU software stack once, and fills in each site's part at install time.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	_ "aicr.example/aicr/internal/base/gcdelay" // acts while the libraries start, which is before main
	"aicr.example/aicr/internal/cli"
	"aicr.example/aicr/internal/cli/terminal"
)

// version is set when a release is built.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	os.Exit(cli.Run(ctx, version, os.Args[1:], terminal.System()))
}
