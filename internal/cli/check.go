package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command/check"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/siteedit"
)

type checkOptions struct {
	output
	cluster             clusterFlags
	charts              chartFlags
	site                siteedit.Flags
	nodesFile, gpuNodes string
}

func newCheck(u *terminal.UI) *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check [BUNDLE]",
		Short: "Find out whether every pod will be scheduled where it must be, and nowhere else",
		Long: `It renders the charts and matches every pod template against every node, by taints, selectors and node affinity.
Resources and pod affinity are not considered. It also checks that the driver suits each node's system and GPU.
It changes nothing, and exits 1 on a finding.

` + siteHelp,
		Example: `  aicr check
  aicr check --toleration reserved-by:NoSchedule
  aicr check ./bundle --site site.yaml --nodes nodes.yaml`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args) },
	}
	bindSite(cmd, u, &o.site)
	cmd.Flags().StringVar(&o.nodesFile, "nodes", "",
		"take the nodes from `FILE`, as kubectl get nodes -o yaml or json saves them, and use no cluster")
	cmd.Flags().StringVar(&o.gpuNodes, "gpu-nodes", "", "`SELECTOR` of the nodes with a GPU, where their labels do not show it yet")
	cmd.Flags().BoolVar(&o.strict, "strict", false, "exit 1 on a warning too, or a chart that could not be had")
	o.cluster.snapshot.bind(cmd)
	o.cluster.bind(cmd)
	o.charts.bind(cmd, u)
	o.bindWithPage(cmd, u, "aicr check")
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, args []string) (err error) {
	ctx := cmd.Context()
	var gpuNodes labels.Selector
	if o.gpuNodes != "" {
		if gpuNodes, err = labels.Parse(o.gpuNodes); err != nil {
			return fmt.Errorf("--gpu-nodes %q is not a label selector: %w", o.gpuNodes, err)
		}
	}
	given, err := bundlesource.OpenOrRecorded(ctx, o.charts.registry.get(), optional(args))
	if err != nil {
		return err
	}
	needed := oneCluster
	if o.nodesFile != "" {
		needed = noCluster
	}
	v, err := o.cluster.look(ctx, needed)
	if err != nil {
		return err
	}
	filled, err := v.record.Fill(given, &o.site)
	if err != nil {
		return err
	}
	options := check.For(filled, v.record)
	options.Client = v.client
	options.NodesFile = o.nodesFile
	options.GPUNodes = gpuNodes
	if options.Renderer, err = o.charts.renderer(ctx, v.client, mirrorsOf(filled)...); err != nil {
		return err
	}
	if options.Upstream, err = o.charts.upstream(); err != nil {
		return err
	}
	options.UseNodesVersion = o.nodesFile != "" && !cmd.Flags().Changed("kube-version")
	options.KubeVersion = knownKubeVersion(cmd, v, options.Renderer)
	result, err := check.Run(ctx, options)
	if err != nil {
		return err
	}
	o.printer = o.previewPrinter(cmd, optional(args), v.record.Site)
	page := o.words()
	o.printer.Width = listWidth
	o.counts = true
	return o.print(&checkReport{Report: result, printer: page})
}
