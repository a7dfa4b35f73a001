package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/command/label"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
)

type labelOptions struct {
	output
	cluster  clusterFlags
	registry registryFlags
	bundle   string
	yes      bool
	dryRun   choice
}

func newLabel(u *terminal.UI) *cobra.Command {
	var o labelOptions
	cmd := &cobra.Command{
		Use:   "label [EXPORT-DIR]",
		Short: "Set the node labels and GPU clients that Git cannot",
		Long: `With EXPORT-DIR it goes by the site as it was last exported there, so it works before the export is applied.
Without, it goes by the cluster's record. It also undoes what the site has dropped.

It asks before it takes the driver off a node whose GPUs are in use, and exits 1 if a label has to wait for the operator.`,
		Example: `  aicr label clusters/east --context east
  aicr label --dry-run`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, optional(args)) },
	}
	cmd.Flags().StringVar(&o.bundle, "bundle", "", "the export's `BUNDLE`, where EXPORT-DIR has no aicr-record.yaml")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "go ahead without asking")
	o.dryRun.bind(cmd, "dry-run", "`MODE`: client or server, which both list what would be patched", "none", "none", "client", "server")
	cmd.Flag("dry-run").NoOptDefVal = "client"
	o.cluster.bind(cmd)
	o.registry.bind(cmd, u)
	o.bind(cmd, u)
	return cmd
}

func (o *labelOptions) run(cmd *cobra.Command, dir string) error {
	unused := rejectUnusedFlags(cmd, "with EXPORT-DIR, which remembers its namespace", "namespace")
	if dir == "" {
		unused = rejectUnusedFlags(cmd, "without EXPORT-DIR", "bundle")
	}
	if err := cmp.Or(unused, o.registry.onlyFor(o.bundle)); err != nil {
		return err
	}
	cluster, err := o.cluster.open(&o.output)
	if err != nil {
		return err
	}
	recorded, err := o.record(cmd, cluster, dir)
	if err != nil {
		return err
	}
	o.acts = true
	dryRun := o.dryRun.value != "none"
	result, err := label.Run(cmd.Context(), cluster, recorded, command.WriteOptions{DryRun: dryRun, Confirm: o.confirm(o.yes || dryRun)})
	if err != nil {
		return err
	}
	return o.print(result)
}

func (o *labelOptions) record(cmd *cobra.Command, cluster command.Cluster, dir string) (record.Record, error) {
	if dir == "" {
		return cluster.InstalledRecord(cmd.Context())
	}
	if o.bundle == "" {
		return export.RecordIn(cmd.Context(), dir, nil)
	}
	given, err := bundlesource.Open(cmd.Context(), o.registry.get(), o.bundle)
	if err != nil {
		return record.Record{}, err
	}
	return export.RecordIn(cmd.Context(), dir, given)
}
