package command

import (
	"context"
	"errors"
	"slices"

	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/nodefile"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/pkg/bundle"
)

// Target is what a command can know of the cluster that a change is for. The zero value is nothing.
type Target struct {
	// Client is nil where there is no cluster. NodesFile, unless "", takes the place of the cluster's nodes.
	Client    *kube.Client
	NodesFile string
	// Nodes, unless nil, have been read already.
	Nodes []node.Node
	// KubeVersion is the cluster's, or the one that the user gave. Where it is "", the nodes tell.
	KubeVersion string
	// Upstream is where the cluster fetches from.
	Upstream *Upstream
}

// IsLive reports whether there is a cluster, and no snapshot in its place.
func (t Target) IsLive() bool {
	if t.Client == nil {
		return false
	}
	_, isSnapshot := t.Client.Taken()
	return !isSnapshot
}

// ReadNodes returns known as false where there is neither a file nor a cluster.
func (t Target) ReadNodes(ctx context.Context) (nodes []node.Node, known bool, err error) {
	switch {
	case t.Nodes != nil:
		nodes = t.Nodes
	case t.NodesFile != "":
		nodes, err = nodefile.Read(t.NodesFile)
	case t.Client != nil:
		nodes, err = observe.Nodes(ctx, t.Client)
	default:
		return nil, false, nil
	}
	return nodes, err == nil, err
}

// Judge completes in with what the target shows, and judges it. Every command that forecasts or makes a change comes through here.
func (t Target) Judge(ctx context.Context, in change.Input) (change.Judgement, error) {
	nodes, known, err := t.ReadNodes(ctx)
	if err != nil && !kube.IsForbidden(err) {
		return change.Judgement{}, err
	}
	in.Nodes = nodes
	in.NodesUnknown = !known
	in.KubeVersion = t.KubeVersion
	if in.Images, err = t.Upstream.DriverImages(ctx, in.Fit()); err != nil {
		return change.Judgement{}, err
	}
	if t.Client == nil {
		return change.Judge(in), nil
	}
	return observe.Judge(ctx, t.Client, in)
}

// AsWarnings is for errors that a command can only guess at, or that are no fault of what it was asked to do.
func AsWarnings(findings []finding.Finding) []finding.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		if finding.IsError(f) && !f.NeedsConsent {
			findings[i].Severity = finding.Warning
		}
	}
	return findings
}

// Refused is a change that install would refuse.
const Refused finding.Kind = "refused"

// Refusal turns an error into a finding, or returns the first of those that explain it.
// One about a baked bundle gets the fix that opens what the site needs.
func Refusal(err error) finding.Finding {
	if explained, ok := errors.AsType[*finding.ExplainedError](err); ok && len(explained.Findings) > 0 {
		return explained.Findings[0]
	}
	f := finding.Errorf(Refused, "install would refuse this: %s", err)
	if baked, isBaked := errors.AsType[*bundlefiles.BakedError](err); isBaked {
		f.Fix = finding.Open(baked)
	}
	return f
}

// PlaceOf says where fixes are made for a cluster with this record.
func PlaceOf(recorded record.Record) finding.Place {
	return finding.Place{
		Export: recorded.Export.Folder, Fetched: recorded.Fetched(),
		SiteFile: recorded.SiteFile, Bundle: recorded.Content, OnRecord: recorded.Bundle.Identity,
	}
}

// PlaceOfChange is PlaceOf for findings about the bundle that is to replace the recorded one.
func PlaceOfChange(recorded record.Record, next *bundle.Bundle) finding.Place {
	place := PlaceOf(recorded)
	place.Bundle = next
	return place
}
