package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/pkg/oci"
)

var chartFlagNames = []string{"chart-dir", "offline", "kube-version"}

// chartFlags say where charts come from, and for which Kubernetes they are rendered.
type chartFlags struct {
	dir, kubeVersion string
	upstreamFlags
}

func (c *chartFlags) bind(cmd *cobra.Command, u *terminal.UI) {
	c.bindSources(cmd, u)
	cmd.Flags().StringVar(&c.kubeVersion, "kube-version", chart.AssumedVersion,
		"Kubernetes `VERSION` to render for, where there is no cluster to ask")
}

// bindSources is bind for a command that renders nothing.
func (c *chartFlags) bindSources(cmd *cobra.Command, u *terminal.UI) {
	cmd.Flags().StringVar(&c.dir, "chart-dir", "",
		"look for charts in `DIR` first: NAME-VERSION.tgz or NAME-VERSION/ (default $AICR_CHART_DIR)")
	c.upstreamFlags.bind(cmd, u)
}

// finder also looks in each of mirrors that is a mirror's folder.
func (c *chartFlags) finder(mirrors ...string) (*chart.Finder, error) {
	upstream, err := c.upstream()
	if err != nil {
		return nil, err
	}
	finder := &chart.Finder{Offline: upstream.Offline, Registry: upstream.Registry}
	if dir := cmp.Or(c.dir, os.Getenv("AICR_CHART_DIR")); dir != "" {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("the chart folder %s does not exist: correct --chart-dir or AICR_CHART_DIR", dir)
		}
		finder.Dirs = append(finder.Dirs, dir)
	}
	finder.Dirs = append(finder.Dirs, slices.DeleteFunc(mirrors, func(dir string) bool { return dir == "" || !oci.IsMirror(dir) })...)
	return finder, nil
}

// renderer asks the cluster for its version and APIs, or without one, which is nil, assumes them.
func (c *chartFlags) renderer(ctx context.Context, cluster *kube.Client, mirrors ...string) (chart.Renderer, error) {
	finder, err := c.finder(mirrors...)
	switch {
	case err != nil:
		return chart.Renderer{}, err
	case cluster == nil:
		return chart.Assuming(finder, c.kubeVersion)
	}
	if err := rejectUnusedFlags(c.registry.cmd, "with a cluster, whose own version is used", "kube-version"); err != nil {
		return chart.Renderer{}, err
	}
	renderer := chart.Renderer{Finder: finder}
	if renderer.Cluster.Version, err = cluster.Version(ctx); err != nil {
		return chart.Renderer{}, err
	}
	renderer.Cluster.APIs, err = cluster.APIs(ctx)
	return renderer, err
}

// mirrorsOf returns the places that may be mirror folders with a stack's charts.
func mirrorsOf(filled record.Filled) []string {
	return []string{filled.Source.Reference, filled.Stack.MirrorFolder()}
}
