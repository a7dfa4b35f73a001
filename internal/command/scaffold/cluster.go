package scaffold

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/cluster/snapshotfile"
	"aicr.example/aicr/internal/command/snapshot"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/unmanaged"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/pkg/site"
)

const (
	// NoFlux is a cluster on which aicr cannot install by itself.
	NoFlux finding.Kind = "no-flux"
	// FromGit is a cluster that has its stack from an export.
	FromGit finding.Kind = "from-git"
)

// cluster is one on its way into the repository.
type cluster struct {
	fleetfile.Cluster
	snapshot *snapshotfile.Snapshot
	// reader answers from the snapshot.
	reader   *kube.Client
	recorded record.Record
	nodes    []node.Node
	// releases are what the site has to reproduce, beyond the one on record. running has them by component.
	releases *unmanaged.Inventory
	running  map[string]*unmanaged.RunningRelease

	site site.Site
	// absent are the components that an install would add.
	absent   []string
	findings []finding.Finding
}

func readCluster(ctx context.Context, entry fleetfile.Cluster, taken *snapshot.Report, known []recipe.Component) (c *cluster, err error) {
	c = &cluster{Cluster: entry, snapshot: taken.Snapshot, reader: taken.Snapshot.Client(entry.Snapshot), findings: taken.Findings}
	if c.recorded, err = observe.FindRecord(ctx, c.reader, ""); err != nil {
		return nil, err
	}
	if c.nodes, err = observe.Nodes(ctx, c.reader); err != nil {
		return nil, err
	}
	var outlines []bundle.Component
	for _, component := range known {
		outlines = append(outlines, snapshot.Outline(component))
	}
	c.releases, err = observe.HelmState(ctx, c.reader, &bundle.Bundle{Index: bundle.Index{Components: outlines}}, c.recorded.Site.ReleaseNames)
	switch {
	case err != nil:
		return nil, err
	case c.recorded.Exists():
		if err := c.useRecord(outlines); err != nil {
			return nil, err
		}
	case c.releases.Forbidden != nil:
		return nil, hint.Errorf("Helm's releases cannot be read: %w", c.releases.Forbidden).
			WithHint("docs/reference/permissions.md says what it takes")
	}
	c.running = map[string]*unmanaged.RunningRelease{}
	for _, outline := range outlines {
		if r := c.releases.Find(outline); r != nil {
			c.running[outline.Name] = r
		}
	}
	if !c.recorded.Exists() && !c.snapshot.Serves(flux.HelmRelease) {
		f := finding.Warningf(NoFlux, "it has no Flux, which aicr fleet install needs")
		c.findings = append(c.findings, f.WithFix(finding.Advise("install Flux 2.7 or later, or give its entry an export and a deployer")))
	}
	return c, nil
}

// useRecord is for a cluster that aicr has installed. Its site stays, and what is left to reproduce is what its bundle has baked in.
// So that bundle's values, with no site, take the place of the releases.
func (c *cluster) useRecord(known []bundle.Component) error {
	baked, err := desired.New(c.recorded.Content, site.Site{Disabled: c.recorded.Site.Disabled}, "")
	if err != nil {
		return err
	}
	running := c.releases
	c.releases = &unmanaged.Inventory{}
	for _, component := range baked.Components {
		isKnown := slices.ContainsFunc(known, func(other bundle.Component) bool { return other.Name == component.Name })
		if !isKnown || len(component.Filled.Manifests) > 0 {
			f := finding.Errorf(unmanaged.NotReproduced, "%s on record has manifests, or is not in the registry", component.Name)
			fix := finding.Advise("copy it into %s from the recipe that built %s", recipePath, c.recorded.Bundle.Short())
			c.findings = append(c.findings, f.About(component.Name).WithFix(fix))
		}
		release := helm.Release{Name: component.Name, Namespace: component.Namespace, Values: component.Values}
		if live := running.Find(component.Component); live != nil {
			release.Chart.Defaults = live.Chart.Defaults
		}
		release.Chart.Metadata.Name = component.Chart.Name
		release.Chart.Metadata.Version = component.Chart.Version
		if isKnown {
			c.releases.Releases = append(c.releases.Releases, release)
		}
	}
	if c.recorded.IsExported() {
		c.Export = c.recorded.Export.Folder
		c.Deployer = c.recorded.Export.Deployer
		const format = "Git deploys it from %s, so its entry has that as its export; correct the path if this is not the top of that checkout"
		c.findings = append(c.findings, finding.Notef(FromGit, format, c.Export))
	}
	return nil
}

func (c *cluster) gpuNodes() int {
	return len(slices.DeleteFunc(slices.Clone(c.nodes), func(n node.Node) bool { return !n.HasGPU }))
}

func (c *cluster) hasReleaseToAdopt() bool { return !c.recorded.Exists() && len(c.running) > 0 }
