package cli

import (
	"context"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/command/snapshot"
	"aicr.example/aicr/internal/deploy/bundlesource"
)

func newFleetSnapshot(u *terminal.UI) *cobra.Command {
	var o fleetActionOptions
	var registry registryFlags
	cmd := &cobra.Command{
		Use: "snapshot [BUNDLE]", Short: "Save every cluster again, in the file that its entry names",
		Long: `It only reads the clusters. One that fails keeps its earlier file, and makes the exit status 1.
Name a bundle that is not on record if it has components of your own, so that the snapshots cover those too.`,
		Example: "  aicr fleet snapshot",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := registry.onlyFor(optional(args)); err != nil {
				return err
			}
			var options snapshot.Options
			if len(args) > 0 {
				if options.Bundle, err = bundlesource.Open(cmd.Context(), registry.get(), args[0]); err != nil {
					return err
				}
			}
			return o.run(cmd.Context(), func(f *fleet.Fleet, ctx context.Context) (*fleet.Outcomes, error) { return f.Snapshot(ctx, options) })
		},
	}
	registry.bind(cmd, u)
	o.bind(cmd, u)
	return cmd
}
