package cli

import (
	"context"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/render/images"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/recipe"
)

type inspectOptions struct {
	output
	cluster   clusterFlags
	charts    chartFlags
	site      siteedit.Flags
	verify    verifyFlags
	images    bool
	nodesFile string
}

func newInspect(u *terminal.UI) *cobra.Command {
	o := inspectOptions{site: siteedit.Flags{Secrets: &u.Secrets}}
	cmd := &cobra.Command{
		Use:   "inspect [BUNDLE]",
		Short: "Show a bundle's components, placeholders and identity, or its images",
		Example: `  aicr inspect oci://registry.example.com/gpu/stack:1.0.0
  aicr inspect ./bundle --images --nodes nodes.yaml`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, optional(args)) },
	}
	cmd.Flags().BoolVar(&o.images, "images", false, "render the charts and list every image, of operands and hooks too")
	cmd.Flags().StringArrayVar(&o.site.Files, "site", nil, "with --images, apply the site in `FILE`")
	cmd.Flags().StringVar(&o.nodesFile, "nodes", "", "with --images, give the driver's tags for the nodes in `FILE`, and not for a cluster's")
	o.verify.bind(cmd)
	o.cluster.bind(cmd)
	o.charts.bind(cmd, u)
	o.bind(cmd, u)
	o.acts = true
	return cmd
}

func (o *inspectOptions) run(cmd *cobra.Command, arg string) error {
	if !o.images {
		if err := rejectUnusedFlags(cmd, "without --images", append([]string{"site", "nodes"}, chartFlagNames...)...); err != nil {
			return err
		}
		if err := o.charts.registry.onlyFor(arg); err != nil && (arg != "" || !o.verify.given()) {
			return err
		}
	}
	ctx := cmd.Context()
	given, err := bundlesource.Open(ctx, o.charts.registry.get(), arg)
	if err == nil && arg != "" && !o.images {
		err = rejectUnusedFlags(cmd, "when a bundle is named", append([]string{"namespace"}, clusterFlagNames...)...)
	}
	if err != nil {
		return err
	}
	needed := noCluster
	if given == nil {
		needed = anyCluster
	}
	v, err := o.cluster.look(ctx, needed)
	if err != nil {
		return err
	}
	filled, err := v.record.Fill(given, &o.site)
	if err != nil {
		return err
	}
	if err := o.verify.check(ctx, o.UI, o.charts.registry.get(), filled.Source); err != nil {
		return err
	}
	if err := filled.Source.Verify(ctx, o.charts.registry.get(), filled.SignerToCheck(v.record)); err != nil {
		return err
	}
	if !o.images {
		result := newInspected(filled.Source)
		result.Add(v.findings...)
		return o.print(result)
	}
	return o.listImages(ctx, v, filled)
}

func (o *inspectOptions) listImages(ctx context.Context, v view, filled record.Filled) error {
	nodes, _, err := command.Target{Client: v.client, NodesFile: o.nodesFile}.ReadNodes(ctx)
	if err != nil {
		return err
	}
	renderer, err := o.charts.renderer(ctx, v.client, mirrorsOf(filled)...)
	if err != nil {
		return err
	}
	found, err := images.OfStack(ctx, renderer, filled.Stack)
	if err != nil {
		return err
	}
	var list images.List
	list.AddStack(filled.Stack, found, nodes)
	for _, image := range list.Incomplete {
		list.Add(image.Finding("not listed"))
	}
	if len(list.Incomplete) > 0 && nodes == nil {
		list.Add(finding.Notef(images.IncompleteTag, "for those tags, add --nodes FILE or --context NAME"))
	}
	list.Add(v.findings...)
	return o.print(&list)
}

type inspected struct {
	*written
	Components []inspectedComponent `json:"components"`
	Gates      []string             `json:"gates"`

	index bundle.Index
}

type inspectedComponent struct {
	Name      string       `json:"name"`
	Namespace string       `json:"namespace"`
	Chart     recipe.Chart `json:"chart,omitzero"`
	DependsOn []string     `json:"dependsOn"`
}

func newInspected(src *bundlesource.Source) *inspected {
	out := &inspected{written: newWritten(src.Bundle, src.Reference), index: src.Bundle.Index}
	out.Gates = bundlefiles.GateNames(src.Bundle.Gates)
	out.Digest = src.Artifact.Digest
	for _, c := range src.Bundle.Components {
		out.Components = append(out.Components, inspectedComponent{c.Name, c.Namespace, c.Chart, c.DependsOn})
	}
	return out
}

func (i *inspected) Describe(doc *report.Doc) {
	doc.Table(nil, i.rows("From"))
	bundlefiles.Describe(doc, i.index)
}
