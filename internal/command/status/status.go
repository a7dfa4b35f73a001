// Package status is aicr status: why a node has no working GPU, and how a cluster stands against its record. It writes nothing.
package status

import (
	"context"
	"errors"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
)

// ErrNothingInstalled is returned for a cluster with neither a record nor a GPU Operator.
var ErrNothingInstalled = errors.New("no GPU Operator was found")

// Run says how any cluster stands. With a record it also judges the releases and the drift, as far as it is allowed to read them.
func Run(ctx context.Context, cluster command.Cluster) (*Report, error) {
	return (&looker{Cluster: cluster}).status(ctx)
}

// looker looks at one cluster, once or again and again.
type looker struct {
	command.Cluster
	// logs are those of the look before.
	logs map[diagnosis.LogRef]diagnosis.Log
}

func (l *looker) status(ctx context.Context) (*Report, error) {
	recorded, refusal := observe.FindRecord(ctx, l.Client, l.NamedNamespace)
	if refusal != nil && !kube.IsForbidden(refusal) {
		return nil, refusal
	}
	namespace := l.NamedNamespace
	if operator, found := recorded.Operator(); found {
		namespace = operator.Namespace
	}
	seen, err := observe.GPUStack(ctx, l.Client, namespace)
	if err != nil {
		return nil, err
	}
	var r *Report
	if refusal == nil && (recorded.Exists() || recorded.Lost) {
		r, err = l.withRecord(ctx, recorded, seen)
		refusal = err
	}
	if r == nil && (err == nil || kube.IsForbidden(err)) {
		r, err = l.withoutRecord(ctx, recorded, seen, refusal)
	}
	if err != nil {
		return nil, err
	}
	if taken, isSnapshot := l.Client.Taken(); isSnapshot {
		r.Taken = taken.UTC()
	}
	r.hideSecrets(redact.From(ctx))
	return r, nil
}

// withoutRecord goes by what runs. refusal, unless nil, is what has kept a record from being read or judged.
func (l *looker) withoutRecord(ctx context.Context, recorded record.Record, seen diagnosis.Observed, refusal error) (*Report, error) {
	switch sawNothing := seen.Policy == nil && len(seen.Pods) == 0; {
	case sawNothing && refusal != nil:
		return nil, refusal
	case sawNothing && len(seen.Unread) > 0:
		return nil, hint.Errorf("aicr may not read what shows a GPU Operator: %s", finding.Messagef("%s", seen.Unread)).
			WithHint("name the operator's namespace with -n, or ask for the permissions to list those")
	case sawNothing:
		return nil, hint.Errorf("%w, and %s", ErrNothingInstalled, hint.Cause(recorded.CheckExists())).WithHint("check -n and --context")
	}
	r := newReport(recorded)
	r.Unjudged = refusal
	if seen.Policy != nil && !recorded.Exists() {
		r.Installer = diagnosis.InstallerOf(seen.Policy)
	}
	missing, err := observe.Pods(ctx, l.Client, []string{seen.Namespace}, seen)
	if kube.IsForbidden(err) {
		seen.Unread = append(seen.Unread, "the events of pods that were not created")
	} else if err != nil {
		return nil, err
	}
	seen.Found = missing.Findings(seen.Nodes)
	gpus, err := l.diagnose(ctx, seen, liveRollout(seen))
	if err != nil {
		return nil, err
	}
	r.addGPUs(gpus, redact.From(ctx))
	sharing, err := l.checkLiveSharing(ctx, seen)
	if err != nil {
		return nil, err
	}
	r.Add(slices.Concat(gpus.findings(""), seen.Found, sharing)...)
	const format = "aicr's releases and drift, if there are any, were not checked: %s"
	switch {
	case errors.Is(refusal, kube.ErrNotSaved) && !recorded.Exists():
		r.Add(finding.Notef(plan.NotChecked, format, hint.Cause(refusal)))
	case refusal != nil:
		r.Add(finding.Warningf(plan.NotChecked, format, hint.Cause(refusal)))
	case l.NamedNamespace != "" && l.NamedNamespace != seen.Namespace:
		r.Add(finding.Warningf(plan.NotChecked, format, hint.Cause(recorded.CheckExists())))
	}
	return r, nil
}
