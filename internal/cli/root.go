// Package cli is the command line: flags in, report out. The work of a command belongs in command.
package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
)

// The exit statuses.
const (
	exitFine    = 0
	exitFinding = 1
	exitError   = 2
)

// errFindings is returned by a command whose report has findings. The report has said all there is to say.
var errFindings = errors.New("findings")

// Run runs one command line, and returns its exit status.
func Run(ctx context.Context, version string, args []string, u *terminal.UI) int {
	u.Secrets.CollectArgs(args)
	ctx = u.Secrets.Into(ctx)
	root := New(version, u)
	root.SetArgs(append([]string{}, args...))
	switch cmd, err := root.ExecuteContextC(ctx); {
	case err == nil:
		return exitFine
	case errors.Is(err, errFindings):
		return exitFinding
	case errors.Is(ctx.Err(), context.Canceled):
		u.Error(errors.New("interrupted; it is safe to run the same command again"))
	default:
		u.Error(withWayOut(cmd, u, err))
	}
	return exitError
}

// New returns the command tree.
func New(version string, u *terminal.UI) *cobra.Command {
	cobra.EnableCommandSorting = false // they are added in the order of use
	root := &cobra.Command{
		Use:   "aicr",
		Short: "Bundle a GPU stack once, and fill in each site's taints and labels at install",
		Long:  `Exit status: 0 fine, 1 a finding (diff found changes, or something will not work), 2 an error or a refusal.`,
		Example: `  aicr bundle --dynamic all
  aicr install --toleration reserved-by:NoSchedule`,
		SilenceUsage: true, SilenceErrors: true, DisableAutoGenTag: true,
		PersistentPreRunE: refuseEmpty,
	}
	root.SetIn(u.In)
	root.SetOut(u.Out)
	root.SetErr(u.Err)
	useHelp(root)
	root.SetFlagErrorFunc(flagError)
	addJobs(root,
		job{"Build and ship a bundle", []*cobra.Command{newBundle(u), newInspect(u), newPush(u), newPull(u), newMirror(u)}},
		job{"Run it on one cluster", []*cobra.Command{
			newCheck(u), newDiff(u), newInstall(u), newRollout(u), newLabel(u), newStatus(u), newSnapshot(u), newImport(u), newUninstall(u),
		}},
		job{"Run it on many", []*cobra.Command{newInit(u), newFleet(u)}},
		job{"Write recipes and site files", []*cobra.Command{newRecipe(u), newPlatform(u), newSchema(u)}},
	)
	root.AddCommand(newVersion(version, u))
	root.InitDefaultCompletionCmd()
	refuseUnknownCommands(root)
	refuseRepeats(root)
	return root
}

// refuseUnknownCommands gives each group below parent something to run, as cobra checks the arguments only of a command that runs.
func refuseUnknownCommands(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.HasSubCommands() {
			cmd.Args = cobra.NoArgs
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
			refuseUnknownCommands(cmd)
		}
	}
}
