package snapshot

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/engine/finding"
)

// readLogs diagnoses the snapshot itself, and has the cluster answer for the logs. So they are those that status will ask it for.
func (t *taker) readLogs(ctx context.Context) error {
	seen, err := observe.GPUStack(ctx, t.Snapshot.Client("the snapshot"), t.expectedNamespace())
	if err != nil || seen.Namespace == "" {
		return err
	}
	for _, recorded := range t.records {
		if operator, found := recorded.Operator(); found && operator.Namespace == seen.Namespace {
			seen.Stack, _ = recorded.Stack() // status reports the error
		}
	}
	if _, err := observe.Diagnose(ctx, t.client, &seen); err != nil {
		return err
	}
	refs := slices.Collect(maps.Keys(seen.Logs))
	texts := make([]string, len(refs))
	parallel.Regardless(runtime.GOMAXPROCS(0), texts, func(i int, _ string) {
		texts[i] = t.hideInLog(redact.From(ctx), seen.Logs[refs[i]].Text)
	})
	t.Snapshot.Logs = map[kube.LogRef]string{}
	var pods, reasons []string
	for i, ref := range refs {
		if err := seen.Logs[ref].Err; err != nil {
			pods = append(pods, ref.Namespace+"/"+ref.Pod)
			reasons = append(reasons, hint.Cause(err))
			continue
		}
		t.Snapshot.Logs[kube.LogRef{Namespace: ref.Namespace, Pod: ref.Pod, Container: ref.Container, Previous: ref.Previous}] = texts[i]
	}
	if pods = distinct(pods); len(pods) > 0 {
		t.Add(finding.Warningf(NotSaved, "the snapshot lacks the logs of %s: %s", pods, slices.Min(reasons)).About("", pods...))
	}
	return nil
}

// hideInLog hides what hideInMessage does. It goes by lines, as a report that quotes one does.
func (t *taker) hideInLog(secrets *redact.Secrets, text string) string {
	lines := strings.Split(t.standIns.Hide(secrets.Hide(text)), "\n")
	for i, line := range lines {
		lines[i] = redact.Text(line)
	}
	return strings.Join(lines, "\n")
}
