package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/cluster/nodefile"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/diff"
	"aicr.example/aicr/internal/command/snapshot"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
)

type diffOptions struct {
	output
	cluster clusterFlags
	charts  chartFlags
	site    siteedit.Flags

	nodesFile string
}

func newDiff(u *terminal.UI) *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff [OLD] NEW",
		Short: "Show what changes between two bundles, or between the cluster and a bundle",
		Long: `It renders the charts of both sides and opens with what matters. It prints no secret, and exits 1 on a change.
With two bundles, the site applies to both. With one, the old side is the cluster's record, or else its Helm releases.

` + siteHelp,
		Example: `  aicr diff ./bundle
  aicr diff old.tgz ./bundle --format markdown`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args) },
	}
	bindSite(cmd, u, &o.site)
	cmd.Flags().StringVar(&o.nodesFile, "nodes", "",
		"check the driver against the nodes in `FILE`, as kubectl get nodes -o yaml or json saves them")
	o.cluster.snapshot.bind(cmd)
	o.cluster.bind(cmd)
	o.charts.bind(cmd, u)
	o.bindWithPage(cmd, u, "aicr diff")
	o.limit = report.MaxComment
	return cmd
}

func (o *diffOptions) run(cmd *cobra.Command, args []string) (err error) {
	ctx := cmd.Context()
	sources := make([]*bundlesource.Source, len(args))
	for i, arg := range args {
		if sources[i], err = bundlesource.OpenOrRecorded(ctx, o.charts.registry.get(), arg); err != nil {
			return err
		}
	}
	againstCluster, needed := len(args) == 1, noCluster
	if againstCluster {
		needed = oneCluster
	}
	v, err := o.cluster.look(ctx, needed)
	if err != nil {
		return err
	}
	o.say(v.findings)
	var sides diff.Sides
	if againstCluster {
		sides, err = diff.ClusterSides(ctx, v.client, v.record, sources[0], &o.site)
	} else {
		sides, err = diff.FillSides(v.record, sources[0], sources[1], &o.site, &o.site)
	}
	if err != nil {
		return err
	}
	if sides.IsFirstInstall {
		return hint.Errorf("nothing is installed in the namespace %s to compare with", v.record.Namespace).
			WithHint("name two bundles, or preview the objects with aicr install --dry-run=client")
	}
	renderer, err := o.charts.renderer(ctx, v.client, slices.Concat(mirrorsOf(sides.Old), mirrorsOf(sides.New))...)
	if err != nil {
		return err
	}
	target := command.Target{Client: v.client, KubeVersion: knownKubeVersion(cmd, v, renderer)}
	if o.nodesFile != "" {
		if target.Nodes, err = nodefile.Read(o.nodesFile); err != nil {
			return err
		}
	}
	if target.KubeVersion == "" {
		renderer = command.ForNodes(renderer, target.Nodes)
	}
	compared, err := diff.Compare(ctx, renderer, sides.Old.Stack, sides.New.Stack)
	if err != nil {
		return err
	}
	if target.Upstream, err = o.charts.upstream(); err != nil {
		return err
	}
	result, err := diff.Judged(ctx, compared, sides, target)
	if err != nil {
		return err
	}
	if o.cluster.snapshot.path != "" {
		result.Add(snapshot.Uncompared(sides.Old.Stack, sides.New.Stack)...)
	}
	result.Findings = finding.At(command.PlaceOfChange(v.record, sides.New.Stack.Bundle), result.Findings)
	o.printer = o.previewPrinter(cmd, args[len(args)-1], v.record.Site)
	return o.print(result)
}
