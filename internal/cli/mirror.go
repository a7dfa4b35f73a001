package cli

import (
	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/cluster/nodefile"
	"aicr.example/aicr/internal/command/mirror"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/node"
)

type mirrorOptions struct {
	output
	charts                chartFlags
	verify                verifyFlags
	nodesFiles, siteFiles []string
	fleetFile             string
	images, force         bool
	allArchitectures      bool
}

func newMirror(u *terminal.UI) *cobra.Command {
	var o mirrorOptions
	cmd := &cobra.Command{
		Use:   "mirror BUNDLE DIR|oci://PREFIX",
		Short: "Copy a bundle, its signatures, its charts and its images to a folder or another registry",
		Long: `The bundle keeps its digest. Each image goes to PREFIX/HOST/PATH, with its tag and its signatures.
A rerun copies only what is missing.

With --nodes, only the drivers and the architectures that those nodes need are copied. Without, all are.
A signed image is always copied whole.
From a mirror's folder, --images alone copies the images that the folder has.`,
		Example: `  aicr mirror oci://registry.example.com/gpu/stack:1.0.0 carry --images --nodes nodes.yaml
  aicr mirror carry oci://registry.example.com/mirror --images`,
		Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0], args[1]) },
	}
	f := cmd.Flags()
	f.BoolVar(&o.images, "images", false, "copy the images too")
	f.StringArrayVar(&o.nodesFiles, "nodes", nil, "copy what the nodes in `FILE` pull; one file for each cluster")
	f.StringArrayVar(&o.siteFiles, "site", nil, "copy what the site in `FILE` pulls; one file for each site")
	f.StringVar(&o.fleetFile, "fleet", "", "copy what the clusters of the fleet in `FILE` pull")
	f.BoolVar(&o.allArchitectures, "all-architectures", false, "with --nodes, still copy each image whole, so that it keeps its digest")
	f.BoolVar(&o.force, "force", false, "replace a bundle, chart or image that is there with other content")
	o.verify.bind(cmd)
	o.charts.bind(cmd, u)
	o.bind(cmd, u)
	o.acts = true
	return cmd
}

func (o *mirrorOptions) run(cmd *cobra.Command, from, to string) error {
	if !o.images {
		if err := rejectUnusedFlags(cmd, "without --images", "nodes", "site", "fleet", "all-architectures", "kube-version"); err != nil {
			return err
		}
	}
	if len(o.nodesFiles) == 0 && o.fleetFile == "" {
		if err := rejectUnusedFlags(cmd, "without --nodes, as all are copied", "all-architectures"); err != nil {
			return err
		}
	}
	ctx := cmd.Context()
	renderer, err := o.charts.renderer(ctx, nil, from)
	if err != nil {
		return err
	}
	src, err := bundlesource.Open(ctx, renderer.Finder.Registry, from)
	if err != nil {
		return err
	}
	if err := o.verify.check(ctx, o.UI, renderer.Finder.Registry, src); err != nil {
		return err
	}
	options := mirror.Options{
		Source: src, To: to, Renderer: renderer, Progress: o.UI, Force: o.force, Images: o.images, AllArchitectures: o.allArchitectures,
	}
	if options.Clusters, err = o.clusters(src); err != nil {
		return err
	}
	if o.fleetFile != "" {
		clusters, _, err := (&fleetFlags{file: o.fleetFile}).open(o.UI, false)
		if err != nil {
			return err
		}
		more, err := clusters.ToMirror(ctx, src)
		if err != nil {
			return err
		}
		options.Clusters = append(options.Clusters, more...)
	}
	result, err := mirror.Run(ctx, options)
	if err != nil {
		return err
	}
	return o.print(result)
}

// clusters gives each site all the nodes, since nothing says which belong together.
func (o *mirrorOptions) clusters(src *bundlesource.Source) (clusters []mirror.Cluster, err error) {
	var nodes []node.Node
	for _, file := range o.nodesFiles {
		more, err := nodefile.Read(file)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, more...)
	}
	for _, file := range o.siteFiles {
		edited, err := (&siteedit.Flags{Files: []string{file}, Secrets: &o.Secrets}).Apply(siteedit.Recorded{}, src.Bundle)
		if err != nil {
			return nil, err
		}
		clusters = append(clusters, mirror.Cluster{Site: edited.Site, Nodes: nodes})
	}
	if len(clusters) == 0 && len(nodes) > 0 {
		clusters = append(clusters, mirror.Cluster{Nodes: nodes})
	}
	return clusters, nil
}
