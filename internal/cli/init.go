package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command/scaffold"
)

func newInit(u *terminal.UI) *cobra.Command {
	var out output
	var components recipeFlags
	options := scaffold.Options{Progress: u}
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a fleet's repository from running clusters",
		Long: `It writes to the current folder: a recipe with the versions that run, a fleet file, site files, snapshots and a CI workflow.
It changes no cluster, overwrites no file and stores no secret. With no cluster, it writes a small example.
It exits 1 if the files do not reproduce what runs, and says what is missing.`,
		Example: "  aicr init --context east",
		Args:    arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if slices.Contains(options.Contexts, "") {
				return errors.New("--context is empty: give it a value, or drop it")
			}
			options.Registry = components.registry
			result, err := scaffold.Run(cmd.Context(), options)
			if err != nil {
				return err
			}
			return out.print(result)
		},
	}
	cmd.Flags().StringArrayVar(&options.Contexts, "context", nil, "the `NAME` of a cluster's context, once for each (default the current one)")
	cmd.Flags().StringVar(&options.Kubeconfig, "kubeconfig", "", "the kubeconfig `FILE`, which the fleet file then names too")
	components.bindRegistry(cmd)
	out.bind(cmd, u)
	return cmd
}
