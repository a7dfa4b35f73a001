package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command/fleet"
)

func newFleetRollout(u *terminal.UI) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Pause, resume or undo the driver upgrades of many clusters",
	}
	cmd.AddCommand(newFleetPause(u), newFleetResume(u), newFleetUndo(u))
	return cmd
}

// fleetActionOptions are those that pause, resume, undo and snapshot share.
type fleetActionOptions struct {
	output
	fleet fleetFlags
}

func (o *fleetActionOptions) bind(cmd *cobra.Command, u *terminal.UI) {
	o.acts = true
	o.fleet.bind(cmd)
	o.output.bind(cmd, u)
}

func (o *fleetActionOptions) run(ctx context.Context, act func(*fleet.Fleet, context.Context) (*fleet.Outcomes, error)) error {
	clusters, _, err := o.fleet.open(o.UI, false)
	if err != nil {
		return err
	}
	result, err := act(clusters, ctx)
	if result == nil {
		return o.explain(err)
	}
	return cmp.Or(err, o.print(result)) // an interrupted run has a report too
}

func newFleetPause(u *terminal.UI) *cobra.Command {
	var o fleetActionOptions
	cmd := &cobra.Command{
		Use: "pause", Short: "Run aicr rollout pause for every cluster",
		Long: "It pauses all that answer, at once, and exits 1 if any could not be paused.",
		Example: `  aicr fleet rollout pause
  aicr fleet rollout pause --wave canary`,
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), (*fleet.Fleet).Pause) },
	}
	o.bind(cmd, u)
	return cmd
}

func newFleetResume(u *terminal.UI) *cobra.Command {
	var o fleetActionOptions
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "resume", Short: "Run aicr rollout resume for every cluster, wave by wave",
		Long: "It stops at the first cluster that fails, and exits 1. It does not soak; aicr fleet install does.",
		Example: `  aicr fleet rollout resume
  aicr fleet rollout resume --wave canary`,
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkTimeout(timeout); err != nil {
				return err
			}
			return o.run(cmd.Context(), func(f *fleet.Fleet, ctx context.Context) (*fleet.Outcomes, error) { return f.Resume(ctx, timeout) })
		},
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 30*time.Minute, idleTimeoutUsage)
	o.bind(cmd, u)
	return cmd
}

func newFleetUndo(u *terminal.UI) *cobra.Command {
	var o fleetActionOptions
	var upstream upstreamFlags
	var options fleet.UndoOptions
	cmd := &cobra.Command{
		Use: "undo", Short: "Run aicr rollout undo for every cluster, wave by wave",
		Long: `It plans every cluster, asks once, and leaves alone those that run their last proven bundle and site.
It exits 1 when it stops at a cluster that has failed, or if an export waits for its commit. The same command goes on from there.`,
		Example: `  aicr fleet rollout undo --dry-run
  aicr fleet rollout undo --wave canary --yes`,
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.DryRun {
				err = rejectUnusedFlags(cmd, "with --dry-run", "timeout", "yes")
			}
			if err := cmp.Or(err, checkTimeout(options.Timeout)); err != nil {
				return err
			}
			if options.Upstream, err = upstream.upstream(); err != nil {
				return err
			}
			options.Confirm = o.confirm(options.Yes || options.DryRun)
			return o.run(cmd.Context(), func(f *fleet.Fleet, ctx context.Context) (*fleet.Outcomes, error) { return f.Undo(ctx, options) })
		},
	}
	cmd.Flags().DurationVar(&options.Timeout, "timeout", 30*time.Minute, idleTimeoutUsage)
	cmd.Flags().BoolVarP(&options.Yes, "yes", "y", false, "go ahead without asking")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "plan every cluster, and write nothing")
	upstream.bind(cmd, u)
	o.bind(cmd, u)
	return cmd
}
