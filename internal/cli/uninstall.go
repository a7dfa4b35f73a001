package cli

import (
	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command/uninstall"
)

func newUninstall(u *terminal.UI) *cobra.Command {
	out := output{acts: true}
	var flags changeFlags
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the stack in reverse dependency order, and restore node labels and patched workloads",
		Long:  "CRDs and namespaces stay. aicr never strips a finalizer, and never lifts a gate.",
		Example: `  aicr uninstall --dry-run
  aicr uninstall --yes`,
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := flags.options(&out)
			if err == nil && options.DryRun {
				err = rejectUnusedFlags(cmd, "with --dry-run", "timeout")
			}
			if err != nil {
				return err
			}
			cluster, err := flags.open(&out)
			if err != nil {
				return err
			}
			result, err := uninstall.Run(cmd.Context(), cluster, options)
			if err != nil {
				return err
			}
			return out.print(result)
		},
	}
	flags.bind(cmd, "`MODE`: client or server, which both list what would go")
	out.bind(cmd, u)
	return cmd
}
