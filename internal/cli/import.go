package cli

import (
	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command/importer"
	"aicr.example/aicr/internal/deploy/bundlesource"
)

type importOptions struct {
	cluster  clusterFlags
	registry registryFlags
}

func newImport(u *terminal.UI) *cobra.Command {
	var o importOptions
	cmd := &cobra.Command{
		Use:   "import [BUNDLE]",
		Short: "Print the site that reproduces the Helm releases running here",
		Long: `It reads releases that plain Helm or a HelmRelease made, changes nothing, and prints no secret.
It exits 1 if the site alone does not reproduce them on this bundle, and says what is missing.`,
		Example: `  aicr import ./bundle > imported.yaml`,
		Args:    arguments(0, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return o.run(cmd, u, optional(args)) },
	}
	o.cluster.snapshot.bind(cmd)
	o.cluster.bind(cmd)
	o.registry.bind(cmd, u)
	return cmd
}

func (o *importOptions) run(cmd *cobra.Command, u *terminal.UI, arg string) error {
	if err := o.registry.onlyFor(arg); err != nil {
		return err
	}
	given, err := bundlesource.OpenOrRecorded(cmd.Context(), o.registry.get(), arg)
	if err != nil {
		return err
	}
	out := output{UI: u}
	cluster, err := o.cluster.open(&out)
	if err != nil {
		return err
	}
	result, err := importer.Run(cmd.Context(), cluster, given)
	if err != nil {
		return err
	}
	out.printer = out.fixPrinter(cmd, arg)
	return out.printFile(result.SiteFile, result.Findings)
}
