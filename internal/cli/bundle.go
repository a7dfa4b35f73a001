package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/oci"
	"aicr.example/aicr/pkg/scheduling"
)

const (
	// kindBundle is what the bundler says of a recipe and its flags.
	kindBundle finding.Kind = "bundle"
	// kindNothingOpen is a bundle to which no site can add a toleration.
	kindNothingOpen finding.Kind = "nothing-open"
)

type bundleOptions struct {
	output
	recipe   recipeFlags
	from     fromOptions
	push     pushFlags
	to, gate string
	build    bundler.Options
	sets     values.Assignments

	valuesFiles, dynamicTolerations, dynamicSelectors, workloadSelector []string
	tolerations, systemTolerations, selectors, systemSelectors          []string
}

func newBundle(u *terminal.UI) *cobra.Command {
	var o bundleOptions
	cmd := &cobra.Command{
		Use:   "bundle",
		Short: "Build a recipe into a bundle of Flux HelmReleases, with placeholders for each site",
		Long: `It needs no chart, no cluster and no network, and the same inputs give the same identity.

--from and --from-cluster start from a bundle in place of a recipe. The result is a new, unsigned bundle
with the same values, but for those that a --set flag changes, and with more left open.`,
		Example: `  aicr bundle --dynamic all
  aicr bundle --recipe training --dynamic-tolerations all --output training.tgz
  aicr bundle --from training.tgz --dynamic gpu-operator:driver.version --output training-open.tgz
  aicr bundle --dynamic-tolerations all --output oci://registry.example.com/gpu/stack:1.0.0`,
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	f := cmd.Flags()
	o.recipe.bind(cmd, "default")
	o.from.bind(cmd)
	f.StringVarP(&o.to, "output", "o", bundlesource.Default, "where to write: `DIR|FILE.tgz|oci://REF`")
	f.StringArrayVar(&o.build.Dynamic, "dynamic", nil,
		"leave `COMPONENT:PATH`, and all below it, open for each site; "+
			"platform carries the platforms; drivers opens driver pools; upgrades opens the driver upgrade policy; "+
			"sharing opens what --share sets; images opens what --image-mirror sets; all is these, and every toleration and selector")
	f.StringVar(&o.build.Platform, "platform", "", "bake in the values of the platform `NAME`; see aicr platform list")
	f.StringSliceVar(&o.dynamicTolerations, "dynamic-tolerations", nil, "open every toleration path of a `CLASS`: accelerated, system or all")
	f.StringSliceVar(&o.dynamicSelectors, "dynamic-selectors", nil, "open every node selector path of a `CLASS`: accelerated, system or all")
	f.StringArrayVar(&o.tolerations, "accelerated-node-toleration", nil, "bake in a toleration of `TAINT` for pods on GPU nodes")
	f.StringArrayVar(&o.systemTolerations, "system-node-toleration", nil, "bake in a toleration of `TAINT` for controllers")
	f.StringArrayVar(&o.selectors, "accelerated-node-selector", nil, "bake in the selector `KEY=VALUE` for pods on GPU nodes")
	f.StringArrayVar(&o.systemSelectors, "system-node-selector", nil, "bake in the selector `KEY=VALUE` for controllers")
	bindSets(cmd, &o.sets)
	f.StringArrayVar(&o.valuesFiles, "values", nil, "lay a values file over a component's: `COMPONENT:FILE`")
	f.StringArrayVar(&o.build.AllowSecrets, "allow-secret", nil,
		"store the value at `COMPONENT:PATH` in clear, although it looks like a secret")
	f.StringVar(&o.gate, "workload-gate", "", "one more `TAINT` that holds pods off a node until it is hardened")
	f.StringArrayVar(&o.workloadSelector, "workload-selector", nil, "label `KEY=VALUE` of pods that a Skyhook must not interrupt")
	f.IntVar(&o.build.Nodes, "nodes", 0, "estimated `NUMBER` of nodes, by which the Skyhook operator sizes itself")
	f.BoolVar(&o.build.ReplaceWildcards, "replace-wildcards", false, "tolerate nvidia.com/gpu in place of each wildcard of the recipe")
	o.push.bind(cmd, u)
	o.bind(cmd, u)
	o.acts = true
	completeBundle(cmd, &o.recipe)
	return cmd
}

var classNames = []string{"accelerated", "system", "all"}

func classes(flag string, names []string) (out []scheduling.Class, err error) {
	for _, name := range names {
		switch class := scheduling.Class(name); class {
		case "all":
			out = append(out, scheduling.Accelerated, scheduling.System)
		case scheduling.Accelerated, scheduling.System:
			out = append(out, class)
		default:
			return nil, fmt.Errorf("--%s: %w", flag, suggest.Unknown("class", name, classNames))
		}
	}
	return out, nil
}

// parse turns the flags' text into the bundler's options.
func (o *bundleOptions) parse() error {
	var errs []error
	var err error
	named := func(flag string) {
		if err != nil {
			errs = append(errs, fmt.Errorf("--%s %w", flag, err))
		}
	}
	b := &o.build
	b.Set = o.sets.Typed
	b.SetString = o.sets.String
	b.SetJSON = o.sets.JSON
	b.Accelerated.Tolerations, err = scheduling.ParseTolerations(o.tolerations...)
	named("accelerated-node-toleration")
	b.System.Tolerations, err = scheduling.ParseTolerations(o.systemTolerations...)
	named("system-node-toleration")
	b.Accelerated.NodeSelector, err = scheduling.ParseSelector(o.selectors...)
	named("accelerated-node-selector")
	b.System.NodeSelector, err = scheduling.ParseSelector(o.systemSelectors...)
	named("system-node-selector")
	b.WorkloadSelector, err = scheduling.ParseSelector(o.workloadSelector...)
	named("workload-selector")
	if o.gate != "" {
		b.WorkloadGate = new(scheduling.Taint)
		*b.WorkloadGate, err = scheduling.ParseTaint(o.gate)
		named("workload-gate")
	}
	b.DynamicTolerations, err = classes("dynamic-tolerations", o.dynamicTolerations)
	errs = append(errs, err)
	b.DynamicSelectors, err = classes("dynamic-selectors", o.dynamicSelectors)
	errs = append(errs, err)
	for _, arg := range o.valuesFiles {
		var layer bundler.Values
		layer, err = readValues(arg)
		b.Values = append(b.Values, layer)
		named("values")
	}
	return errors.Join(errs...)
}

func readValues(arg string) (layer bundler.Values, err error) {
	component, path, ok := values.CutComponent(arg)
	if !ok {
		return layer, fmt.Errorf("%s: write it as COMPONENT:FILE, like gpu-operator:values.yaml", arg)
	}
	data, err := yamlfile.Read(path)
	if err == nil {
		err = yamlfile.Reader{Name: path}.Decode(data, &layer.Values)
	}
	layer.Component = component
	return layer, err
}

func (o *bundleOptions) run(cmd *cobra.Command) error {
	if err := errors.Join(o.from.check(cmd), o.parse(), bundlesource.CheckPath(o.to)); err != nil {
		return err
	}
	toRegistry := oci.IsReference(o.to)
	if !toRegistry {
		onlyForPushing := []string{"source", "revision", "force"}
		if !oci.IsReference(o.from.bundle) {
			onlyForPushing = append(onlyForPushing, registryFlagNames...)
		}
		if err := rejectUnusedFlags(cmd, "unless --output is an oci:// reference", onlyForPushing...); err != nil {
			return err
		}
	}
	build := func(context.Context) (*bundler.Built, error) { return o.fromRecipe(cmd) }
	if o.from.given() {
		build = o.fromBundle
	}
	built, err := build(cmd.Context())
	if err != nil {
		return err
	}
	result := newWritten(built.Bundle, o.to)
	result.Add(finding.FromTexts(kindBundle, finding.Warning, built.Warnings)...)
	if bundlefiles.BakesEveryToleration(built.Bundle.Index) {
		result.Add(finding.Warningf(kindNothingOpen,
			"this bundle leaves no toleration open, so no site can add one for a taint of its own; --dynamic-tolerations all opens them"))
	}
	result.Add(finding.FromTexts(kindBundle, finding.Note, built.Notes)...)
	if toRegistry {
		err = o.push.to(cmd.Context(), built.Bundle, result)
	} else {
		err = built.Bundle.Save(o.to)
	}
	if err != nil {
		return err
	}
	return o.print(result)
}

func (o *bundleOptions) fromRecipe(cmd *cobra.Command) (*bundler.Built, error) {
	r, err := o.recipe.loadLocked(cmd)
	if err != nil {
		return nil, err
	}
	collectSecrets(&o.Secrets, r)
	for _, layer := range o.build.Values {
		o.Secrets.Collect(layer.Values)
	}
	return bundler.Build(r, o.build)
}

// written is the report of bundle, push and pull.
type written struct {
	Name     string `json:"name"`
	Identity string `json:"identity"`
	// Reference is what the next step takes as BUNDLE: oci://HOST/NAME@DIGEST, or a path.
	Reference string `json:"reference"`
	// Digest is the OCI manifest's.
	Digest       string                    `json:"digest,omitempty"`
	Placeholders []bundlefiles.Placeholder `json:"placeholders"`
	Platforms    bundlefiles.Platforms     `json:"platforms,omitzero"`
	finding.Report
}

func newWritten(b *bundle.Bundle, reference string) *written {
	return &written{
		Name: b.Name, Identity: b.Identity(), Reference: reference,
		Placeholders: bundlefiles.Placeholders(b.Index), Platforms: bundlefiles.PlatformsOf(b.Index),
	}
}

// rows names the bundle, and then its reference under label.
func (w *written) rows(label string) [][]string {
	return append(bundlesource.Origin{Name: w.Name, Identity: w.Identity}.Rows(w.Digest), []string{label, w.Reference})
}

func (w *written) Describe(doc *report.Doc) {
	doc.Table(nil, w.rows("Written to"))
	bundlefiles.DescribePlaceholders(doc, w.Placeholders)
	w.Platforms.Describe(doc)
}
