package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/engine/finding"
)

// refuseEmpty catches a script's unset variable, which must not fall back to a default bundle, site or cluster.
func refuseEmpty(cmd *cobra.Command, args []string) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		list, isList := f.Value.(pflag.SliceValue)
		if f.Value.Type() == "string" && f.Value.String() == "" || isList && f.Name == "site" && slices.Contains(list.GetSlice(), "") {
			err = fmt.Errorf("--%s is empty: give it a value, or drop it", f.Name)
		}
	})
	for _, arg := range args {
		if arg == "" && cmd.Name() != cobra.ShellCompRequestCmd {
			err = hint.Errorf("an argument is empty").WithHint("usage: %s", cmd.UseLine())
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
		return hint.Wrap(err).WithHint("see: %s --help", cmd.CommandPath())
	}
	name := unknown.GetSpecifiedName()
	if reason, ok := elsewhere[cmd.Name()+" "+name]; ok {
		return hint.Wrap(err).WithHint("%s", reason)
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
			return hint.Errorf("an argument is missing").WithHint("usage: %s", cmd.UseLine())
		case len(args) > most:
			return hint.Errorf("unexpected argument %q", args[most]).WithHint("usage: %s", cmd.UseLine())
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

// rejectUnusedFlags returns an error for the first of the named flags that was given, saying why it has no effect.
func rejectUnusedFlags(cmd *cobra.Command, why string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s has no effect %s: drop it", name, why)
		}
	}
	return nil
}

// refuseRepeats makes it an error to give two values to a flag that takes one, in cmd and all below it.
// The last would otherwise win, and a gate or a whole node file would be dropped in silence.
func refuseRepeats(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if _, isList := f.Value.(pflag.SliceValue); !isList {
			f.Value = &single{Value: f.Value}
		}
	})
	for _, sub := range cmd.Commands() {
		refuseRepeats(sub)
	}
}

type single struct {
	pflag.Value
	given *string
}

func (s *single) Set(text string) error {
	if s.given != nil && *s.given != text {
		return fmt.Errorf("it takes one value, and already has %q: keep one", *s.given)
	}
	s.given = &text
	return s.Value.Set(text)
}

// typed returns the named flags as they were given, for a command that repeats them.
func typed(cmd *cobra.Command, names ...string) (flags []finding.Flag) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		list, isList := f.Value.(pflag.SliceValue)
		switch {
		case !slices.Contains(names, f.Name):
		case isList:
			for _, value := range list.GetSlice() {
				flags = append(flags, finding.Flag{Name: "--" + f.Name, Value: value})
			}
		case f.NoOptDefVal != "":
			flags = append(flags, finding.Flag{Name: "--" + f.Name + "=" + f.Value.String()})
		default:
			flags = append(flags, finding.Flag{Name: "--" + f.Name, Value: f.Value.String()})
		}
	})
	return flags
}
