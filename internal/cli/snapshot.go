package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/atomicfile"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command/snapshot"
	"aicr.example/aicr/internal/deploy/bundlesource"
)

type snapshotOptions struct {
	snapshot.Options
	cluster  clusterFlags
	registry registryFlags
	file     string
}

func newSnapshot(u *terminal.UI) *cobra.Command {
	var o snapshotOptions
	cmd := &cobra.Command{
		Use:   "snapshot [BUNDLE]",
		Short: "Save what aicr reads of a cluster, with no secret in it",
		Long: `status, check, diff and import take the file with --snapshot, in place of the cluster. It needs only permissions to read.
Name a bundle that is not on record if it has components of your own, so that the snapshot covers those too.`,
		Example: `  aicr snapshot -o cluster.yaml --logs
  aicr status --snapshot cluster.yaml`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, u, optional(args)) },
	}
	cmd.Flags().StringVarP(&o.file, "output", "o", "", "write to `FILE`, as JSON if it ends in .json (default standard output)")
	cmd.Flags().BoolVar(&o.Logs, "logs", false, "add the last lines of the failing containers that status reads")
	o.cluster.bind(cmd)
	o.registry.bind(cmd, u)
	return cmd
}

func (o *snapshotOptions) run(cmd *cobra.Command, u *terminal.UI, arg string) (err error) {
	if err := o.registry.onlyFor(arg); err != nil {
		return err
	}
	if info, err := os.Stat(o.file); err == nil && info.IsDir() {
		return fmt.Errorf("-o %s is a folder: name a file", o.file)
	}
	if arg != "" { // what the file holds must not depend on the folder in which it was taken
		if o.Bundle, err = bundlesource.Open(cmd.Context(), o.registry.get(), arg); err != nil {
			return err
		}
	}
	out := output{UI: u}
	out.printer.Secrets = &u.Secrets
	cluster, err := o.cluster.open(&out)
	if err != nil {
		return err
	}
	result, err := snapshot.Take(cmd.Context(), cluster, o.Options)
	if err != nil {
		return err
	}
	taken := result.Snapshot
	if o.file == "" || o.file == "-" {
		return out.printFile(taken.YAML(), result.Findings)
	}
	out.say(result.Findings)
	if err := atomicfile.Write(o.file, taken.Encode(o.file), 0o644); err != nil {
		return err
	}
	u.Step("Saved %s, %s and %s to %s.",
		report.Count(len(taken.Nodes), "node"), report.Count(len(taken.Pods), "pod"), report.Count(len(taken.Logs), "log"), o.file)
	return nil
}
