package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/oci"
)

// fromOptions pick the bundle that aicr bundle starts from, in place of a recipe.
type fromOptions struct {
	bundle    string
	inCluster bool
	cluster   clusterFlags
}

// recordFlagNames pick a cluster's record.
var recordFlagNames = append([]string{"namespace"}, clusterFlagNames...)

func (f *fromOptions) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.bundle, "from", "", "start from `BUNDLE` in place of a recipe: a folder, a .tgz archive, oci://REF or an export")
	cmd.Flags().BoolVar(&f.inCluster, "from-cluster", false, "start from the bundle in the cluster's record")
	f.cluster.bind(cmd)
}

func (f *fromOptions) given() bool { return f.bundle != "" || f.inCluster }

func (f *fromOptions) check(cmd *cobra.Command) error {
	if !f.inCluster {
		if err := rejectUnusedFlags(cmd, "without --from-cluster", recordFlagNames...); err != nil || !f.given() {
			return err
		}
	}
	if f.inCluster && f.bundle != "" {
		return errors.New("--from and --from-cluster each name the bundle to start from: keep one")
	}
	err := cmp.Or(
		rejectUnusedFlags(cmd, "on a bundle that is built already",
			"recipe", "registry", "lock", "values", "workload-gate", "workload-selector", "nodes", "replace-wildcards"),
		rejectUnusedFlags(cmd, "on a bundle that is built already, where a site adds that with aicr install",
			"accelerated-node-toleration", "system-node-toleration", "accelerated-node-selector", "system-node-selector"))
	changes := []string{"dynamic", "dynamic-tolerations", "dynamic-selectors", "set", "set-string", "set-json", "platform"}
	if err == nil && !slices.ContainsFunc(changes, cmd.Flags().Changed) {
		return hint.Errorf("nothing says what to open in the new bundle").WithHint("add --dynamic COMPONENT:PATH, or --dynamic all")
	}
	return err
}

func (o *bundleOptions) fromBundle(ctx context.Context) (*bundler.Built, error) {
	source, err := o.openSource(ctx)
	if err != nil {
		return nil, err
	}
	built, err := bundler.Reopen(source.Bundle, o.build)
	if err != nil {
		return nil, err
	}
	built.Notes = append(built.Notes,
		fmt.Sprintf("this is a new, unsigned bundle: no signature of %s covers it", source.Short()),
		"add the same to the recipe or to the flags with which it is built, or its next bundle will be without them")
	return built, nil
}

func (o *bundleOptions) openSource(ctx context.Context) (*bundlesource.Source, error) {
	if o.from.inCluster {
		v, err := o.from.cluster.look(ctx, oneCluster)
		if err != nil {
			return nil, err
		}
		return v.record.Source(), v.record.CheckExists()
	}
	if exported := export.BundleIn(o.from.bundle); exported != nil {
		bundlefiles.CollectSecrets(&o.Secrets, exported.Bundle)
		return exported, nil
	}
	source, err := bundlesource.Open(ctx, o.push.registry.get(), o.from.bundle)
	if err != nil || oci.IsReference(o.to) {
		return source, err
	}
	if source.CheckOutside(o.to) != nil {
		return nil, hint.Errorf("the new bundle would be written to %s, over the one that it is made from", o.to).
			WithHint("choose another place with --output")
	}
	return source, nil
}

// fromFlags returns the flags by which aicr bundle finds the bundle that cmd works on: its last argument, or ./bundle,
// or the reference that the command found by itself, or else the one on record.
func fromFlags(cmd *cobra.Command, found string) []finding.Flag {
	place := found
	if args := cmd.Flags().Args(); len(args) > 0 && !bundlesource.IsIdentity(args[len(args)-1]) {
		place = args[len(args)-1]
	} else if _, err := os.Stat(bundlesource.Default); err == nil && len(args) == 0 {
		place = bundlesource.Default
	}
	if place == "" {
		return append([]finding.Flag{wording.FromCluster}, typed(cmd, recordFlagNames...)...)
	}
	flags := []finding.Flag{{Name: "--from", Value: place}}
	if oci.IsReference(place) {
		flags = append(flags, typed(cmd, registryFlagNames...)...)
	}
	return flags
}

// withWayOut adds to an error about a baked path the two commands that open it and install the result.
func withWayOut(cmd *cobra.Command, u *terminal.UI, err error) error {
	var baked *bundlefiles.BakedError
	if !errors.As(err, &baked) {
		return err
	}
	repeated := slices.Concat(siteFlagNames, recordFlagNames)
	if cmd.Name() == "install" {
		repeated = typedNames(cmd)
	}
	fix := finding.Open(baked)
	printer := wording.Printer{From: fromFlags(cmd, baked.Reference), Flags: typed(cmd, repeated...), Secrets: &u.Secrets}
	if cmd.Name() != "install" || cmd.Flags().Changed("export") { // a direct install stays one
		printer.Export = baked.Export
		printer.Fetched = baked.Fetched
	}
	return hint.Wrap(err).WithHint("%s", strings.Join(printer.FixLines(fix), "\n"))
}

// typedNames returns the name of every flag that the user gave.
func typedNames(cmd *cobra.Command) (names []string) {
	cmd.Flags().Visit(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}
