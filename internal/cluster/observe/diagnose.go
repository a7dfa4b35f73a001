package observe

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/engine/diagnosis"
)

// Diagnose diagnoses what GPUStack has read. Where that has questions, it adds the answers to seen and diagnoses again.
// The logs that seen has already, from an earlier look, are not read again if their runs have ended.
func Diagnose(ctx context.Context, client *kube.Client, seen *diagnosis.Observed) (diagnosis.Diagnosis, error) {
	earlier := seen.Logs
	seen.Logs = nil
	first := diagnosis.Diagnose(*seen)
	asked := first.Questions
	if !asked.Any() {
		return first, nil
	}
	r := &stackReader{client: client, seen: *seen}
	r.seen.Logs = map[diagnosis.LogRef]diagnosis.Log{}
	r.readLogs(ctx, asked.Logs, earlier)
	if err := r.readEvents(ctx, asked); err != nil {
		return first, err
	}
	if err := r.readWorkloads(ctx, asked.WorkloadsOn); err != nil {
		return first, err
	}
	if asked.ReleasesIn != "" {
		r.seen.Releases, _ = HelmReleases(ctx, client, asked.ReleasesIn) // without them, a fix is advice in place of a command
	}
	last := diagnosis.Diagnose(r.seen)
	for r.readLogs(ctx, last.Questions.Logs, earlier) > 0 {
		last = diagnosis.Diagnose(r.seen)
	}
	*seen = r.seen
	return last, ctx.Err()
}

const (
	// logsAtOnce and logsTimeout bound the wait for kubelets that do not answer.
	logsAtOnce  = 16
	logsTimeout = 15 * time.Second
)

// readLogs returns how many of the wanted ones it had not read yet.
func (r *stackReader) readLogs(ctx context.Context, wanted []diagnosis.LogRef, earlier map[diagnosis.LogRef]diagnosis.Log) int {
	ctx, cancel := context.WithTimeout(ctx, logsTimeout)
	defer cancel()
	refs := slices.DeleteFunc(slices.Clone(wanted), func(ref diagnosis.LogRef) bool { _, isRead := r.seen.Logs[ref]; return isRead })
	logs := make([]diagnosis.Log, len(refs))
	parallel.Regardless(logsAtOnce, refs, func(i int, ref diagnosis.LogRef) {
		if log, found := earlier[ref]; found && ref.Previous && log.Err == nil {
			logs[i] = log
			return
		}
		text, err := r.client.Log(ctx, kube.LogRef{Namespace: ref.Namespace, Pod: ref.Pod, Container: ref.Container, Previous: ref.Previous})
		logs[i] = diagnosis.Log{Text: redact.Log(text), Err: err}
	})
	for i, ref := range refs {
		r.seen.Logs[ref] = logs[i]
		_ = r.noteIfForbidden("the logs of failing containers", logs[i].Err) // any other error is in its node's finding
	}
	return len(refs)
}

func (r *stackReader) readEvents(ctx context.Context, asked diagnosis.Questions) error {
	read := func(namespace, kind string) error {
		filter := kube.Filter{Fields: "type=Warning,involvedObject.kind=" + kind}
		events, err := kube.ListAs[corev1.Event](ctx, r.client, object.Event.In(namespace, ""), filter)
		r.seen.Events = append(r.seen.Events, events...)
		return r.noteIfForbidden("events in "+namespace, err)
	}
	if asked.Events {
		if err := read(r.seen.Namespace, object.Pod.Kind); err != nil {
			return err
		}
	}
	if len(asked.WorkloadsOn) > 0 {
		return read(corev1.NamespaceDefault, object.Node.Kind)
	}
	return nil
}

func (r *stackReader) readWorkloads(ctx context.Context, nodes []string) (err error) {
	if len(nodes) == 0 {
		return nil
	}
	if r.seen.Workloads, err = Evictees(ctx, r.client, nodes); err == nil && r.seen.Workloads.Unread != "" {
		r.seen.Unread = append(slices.Clip(r.seen.Unread), r.seen.Workloads.Unread)
	}
	return err
}
