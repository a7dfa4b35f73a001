package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command/undo"
	"aicr.example/aicr/internal/engine/finding"
)

type undoOptions struct {
	output
	upstreamFlags
	change changeFlags
	dir    string
}

func newRolloutUndo(u *terminal.UI) *cobra.Command {
	o := undoOptions{output: output{acts: true}}
	cmd := &cobra.Command{
		Use:   "undo",
		Short: "Go back to the last bundle and site that were proven healthy",
		Long: `The cluster keeps a copy of both, so it needs no folder and no registry. It asks what install asks, uninstalls what has come since,
and replaces the driver pods that are stuck on the bad version. A second run finishes the first, and never goes further back.

Under Git it writes the export, and holds the nodes until aicr rollout resume. It exits 1 if the export's folder is not here.`,
		Example: `  aicr rollout undo --dry-run
  aicr rollout undo --yes`,
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	cmd.Flags().StringVar(&o.dir, "export", "", "the `DIR` from which Git deploys the cluster (default the one on record)")
	o.change.bind(cmd, "`MODE`: client or server, which both say what would change")
	o.upstreamFlags.bind(cmd, u)
	o.output.bind(cmd, u)
	return cmd
}

func (o *undoOptions) run(cmd *cobra.Command) (err error) {
	options := undo.Options{Export: o.dir, Kubeconfig: o.change.kubeconfig, Context: o.change.context, Registry: o.registry.get()}
	options.WriteOptions, err = o.change.options(&o.output)
	if options.DryRun {
		err = cmp.Or(err, rejectUnusedFlags(cmd, "with --dry-run", "timeout"))
	}
	if err != nil {
		return err
	}
	if options.Upstream, err = o.upstream(); err != nil {
		return err
	}
	cluster, err := o.change.open(&o.output)
	if err != nil {
		return err
	}
	options.Resume = o.words().Sentence(finding.Messagef("%s", finding.Command{"aicr", "rollout", "resume"}))
	result, err := undo.Run(cmd.Context(), cluster, options)
	if err != nil {
		return o.explain(err)
	}
	return o.print(result)
}
