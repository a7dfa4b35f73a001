package chart

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/componentspec"
)

// AssumedVersion is the Kubernetes that charts are rendered for without a cluster.
const AssumedVersion = "v1.34.0"

// Renderer renders the components of one stack or recipe.
type Renderer struct {
	Finder  *Finder
	Cluster Cluster
	// Assumption says what was assumed of the cluster, or is "".
	Assumption string

	ownAPIs func() []string
}

// Assuming returns a Renderer for a cluster of the given version that has only the built-in APIs.
func Assuming(finder *Finder, version string) (Renderer, error) {
	if _, err := semver.NewVersion(version); err != nil {
		return Renderer{}, fmt.Errorf("--kube-version %q is not a version: write it like %s", version, AssumedVersion)
	}
	return Renderer{
		Finder: finder, Cluster: Cluster{version, assumedAPIs(version)},
		Assumption: fmt.Sprintf("charts were rendered for Kubernetes %s, with its stable APIs and the CRDs of the charts themselves", version),
	}, nil
}

// With returns a Renderer whose cluster also has the CRDs of charts. They are loaded only if a chart asks.
func (r Renderer) With(ctx context.Context, charts []componentspec.Chart) Renderer {
	r.ownAPIs = sync.OnceValue(func() (apis []string) {
		for _, c := range r.Finder.Preload(ctx, charts) {
			apis = append(apis, c.APIs()...)
		}
		return apis
	})
	return r
}

// Subject is a component to render.
type Subject struct {
	Name, Namespace string
	// ReleaseName is "" where it is Name.
	ReleaseName string
	// Chart is the zero value for a component of manifests alone.
	Chart componentspec.Chart
	// Tree holds the values, and each of Manifests under its KIND/NAME.
	Tree      values.Map
	Manifests []string
	Upgrade   bool
	// WithDigest adds VersionSuffix whatever the chart's source is, as a mirror would.
	WithDigest bool
	// OnlyRandom leaves out the charts and subcharts whose output is the same on every run.
	OnlyRandom bool
}

// Render returns the subject's chart output, followed by its manifests.
func (r Renderer) Render(ctx context.Context, s Subject) (docs []*Doc, err error) {
	s.Tree = values.DeepCopy(s.Tree)
	manifests, err := bundlefiles.TakeManifests(s.Tree, s.Manifests)
	if err != nil {
		return nil, err
	}
	if s.Chart.Name != "" {
		c, err := r.Finder.Find(ctx, s.Chart)
		if err != nil {
			return nil, err
		}
		cluster := r.Cluster
		if r.ownAPIs != nil && c.AsksForAPIs() {
			cluster.APIs = slices.Concat(cluster.APIs, r.ownAPIs())
		}
		docs, err = c.render(s, cluster)
		if err != nil {
			return nil, fmt.Errorf("%s: the chart %s %s does not render: %w", s.Name, c.loaded.Name(), c.loaded.Metadata.Version, err)
		}
	}
	for _, o := range manifests {
		docs = append(docs, FromObject(o))
	}
	return docs, ctx.Err()
}
