// Package cli is the command line: flags in, report out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"aicr.example/aicr/internal/suggest"
	"aicr.example/aicr/internal/ui"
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
func Run(ctx context.Context, version string, args []string, u *ui.UI) int {
	root := New(version, u)
	root.SetArgs(append([]string{}, args...))
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitFine
	case errors.Is(err, errFindings):
		return exitFinding
	case errors.Is(ctx.Err(), context.Canceled):
		u.Error(errors.New("interrupted; it is safe to run the same command again"))
	default:
		u.Error(err)
	}
	return exitError
}

// New returns the command tree.
func New(version string, u *ui.UI) *cobra.Command {
	cobra.EnableCommandSorting = false // they are added in the order of use
	root := &cobra.Command{
		Use:   "aicr",
		Short: "Bundle a GPU stack once, and fill in each site's taints and labels at install",
		Long:  `Exit status: 0 fine, 1 a finding (diff found changes; check, lint or status found a problem), 2 an error or a refusal.`,
		Example: `  aicr bundle --dynamic gpu-operator:daemonsets.tolerations
  aicr install --toleration reserved-by:NoSchedule`,
		SilenceUsage: true, SilenceErrors: true, DisableAutoGenTag: true,
		PersistentPreRunE: refuseEmpty,
	}
	root.SetIn(u.In)
	root.SetOut(u.Out)
	root.SetErr(u.Err)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "{{if .HasExample}}\n\nExamples:\n{{.Example}}{{end}}", "", 1))
	root.SetHelpTemplate("{{.Short}}.\n\n{{with .Example}}Examples:\n{{.}}\n\n{{end}}{{with .Long}}{{.}}\n\n{{end}}{{.UsageString}}")
	root.SetFlagErrorFunc(flagError)
	root.AddCommand(
		newBundle(u), newInstall(u), newCheck(u), newDiff(u), newStatus(u), newUninstall(u),
		newInspect(u), newPush(u), newPull(u), newMirror(u), newRecipe(u), newVersion(version, u),
	)
	return root
}

// refuseEmpty catches a script's unset variable, which must not fall back to a default bundle, site or cluster.
func refuseEmpty(cmd *cobra.Command, args []string) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if f.Value.Type() == "string" && f.Value.String() == "" {
			err = fmt.Errorf("--%s is empty: give it a value, or drop it", f.Name)
		}
	})
	for _, arg := range args {
		if arg == "" && cmd.Name() != cobra.ShellCompRequestCmd {
			err = fmt.Errorf("an argument is empty\n  usage: %s", cmd.UseLine())
		}
	}
	return err
}

// elsewhere explains flags that belong to another command, or to NVIDIA's AICR.
var elsewhere = map[string]string{
	"bundle deployer":   "one bundle serves every deployer: choose it with aicr install --export DIR --deployer flux|argocd|helm",
	"bundle repo":       "a bundle names no Git repository: write a site's files with aicr install --export DIR",
	"bundle attest":     "signing is cosign's job: run cosign sign on the reference that aicr push prints",
	"bundle image-refs": "--format json prints the pushed reference and digest",
	"bundle toleration": "a site adds that with aicr install; to bake one in for every site, use --accelerated-node-toleration",
}

func flagError(cmd *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) || unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("%w\n  see: %s --help", err, cmd.CommandPath())
	}
	name := unknown.GetSpecifiedName()
	if reason, ok := elsewhere[cmd.Name()+" "+name]; ok {
		return fmt.Errorf("%w\n  %s", err, reason)
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return suggest.Unknown("flag", "--"+name, names)
}

// arguments checks their number, and shows the usage line when it is wrong.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing\n  usage: %s", cmd.UseLine())
		case len(args) > most:
			return fmt.Errorf("unexpected argument %q\n  usage: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// optional returns the one optional argument, or "".
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// refuseIdle returns an error for the first of the named flags that was given, saying why it has no effect.
func refuseIdle(cmd *cobra.Command, why string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s has no effect %s: drop it", name, why)
		}
	}
	return nil
}
