package health

import (
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/flux"
)

const (
	// ChartChanged is a chart that Flux has fetched, and that is not the locked one.
	ChartChanged finding.Kind = "chart-changed"
	// ChartNotCompared is a locked chart of which Flux gives no digest to compare.
	ChartNotCompared finding.Kind = "chart-not-compared"
)

// CheckLock compares a locked chart with what Flux has fetched. source is the HelmChart or the OCIRepository, or nil.
//
// source-controller stores the archive byte for byte, unless a HelmChart has valuesFiles or the strategy Revision, or an OCIRepository
// extracts its layer. aicr sets none of these.
func CheckLock(c desired.Component, source object.Object) []finding.Finding {
	fetched := flux.ArtifactOf(source)
	revision, _, _ := strings.Cut(fetched.Revision, "@")
	lock := c.Chart.Lock
	var f finding.Finding
	switch {
	case !flux.Observed(source) || bare(strings.ReplaceAll(revision, "_", "+")) != bare(c.Chart.Version):
		f = finding.Notef(ChartNotCompared, "the chart of %s was not compared with the lock, as Flux shows none of that version", c.Name)
	case fetched.Digest == lock.Digest:
		return nil
	case !strings.HasPrefix(fetched.Digest, "sha256:") && (fetched.Size == nil || *fetched.Size == lock.Size):
		f = finding.Notef(ChartNotCompared, "the chart of %s was not compared with the lock, as Flux's digests are not SHA-256", c.Name)
	default:
		f = finding.Errorf(ChartChanged, "Flux has fetched a chart for %s that is not the locked one: its digest is %s, and the lock has %s",
			c.Name, fetched.Digest, lock.Digest)
		f.Fix = refetch(c, source.Ref())
	}
	return []finding.Finding{f.About(c.Name, c.Chart.Name)}
}

// refetch has several steps, since a HelmChart keeps a version that it has, and helm-controller does not upgrade to the same version.
func refetch(c desired.Component, source object.Ref) finding.Fix {
	const restore = "have %s serve the locked chart again, or set flux.chartMirror to a mirror that has it"
	if source.Kind != flux.HelmChart.Kind { // for an OCIRepository, helm-controller goes by the digest
		return finding.Advise(restore, c.Chart.Repository)
	}
	when := "for the former, then"
	if c.Chart.PlainVersion { // it keeps its HelmChart in a mirror too
		when = "then"
	}
	return finding.Advise(restore+"; %s run kubectl delete helmchart %s -n %s, "+
		"flux reconcile helmrelease %s -n %s, and that once more with --force",
		c.Chart.Repository, when, source.Name, source.Namespace, c.Name, source.Namespace)
}
