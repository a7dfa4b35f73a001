package command

import (
	"context"
	"errors"
	"time"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/format/flux"
)

// Cluster is where a command works.
type Cluster struct {
	Client *kube.Client
	// Namespace holds the Flux objects and the record.
	Namespace string
	// NamedNamespace is the same if the user chose it, and otherwise "".
	NamedNamespace string
	Progress       Progress
}

// WriteOptions say how a command that writes goes about it.
type WriteOptions struct {
	// Timeout is how long aicr waits without progress. It has no bearing on Flux.
	Timeout time.Duration
	// Confirm stands between the plan and its first write.
	Confirm Confirm
	// DryRun has the API server check each write, and store none.
	DryRun bool
}

// Applier returns what writes to the cluster.
func (c Cluster) Applier(options WriteOptions) apply.Applier {
	return apply.Applier{Cluster: c.Client, Progress: c.Progress, Timeout: options.Timeout, PolicyDelay: apply.PolicyDelay}
}

// ExplainTimeout bounds the reads that only serve to explain an error.
const ExplainTimeout = 15 * time.Second

// ExplainStuck adds to an error about a deletion what holds it up: finalizers and, for a release, the objects that are not going.
func (c Cluster) ExplainStuck(ctx context.Context, err error) error {
	var stuck *apply.StuckError
	if !errors.As(err, &stuck) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, ExplainTimeout)
	defer cancel()
	explained, held := hint.Wrap(err), []object.Object{stuck.Object}
	if stuck.Object.Kind() == flux.HelmRelease.Kind {
		if message := flux.Read(stuck.Object).Ready().Message; message != "" {
			explained = explained.WithHint("Flux says: %s", message)
		}
		held = append(held, observe.Terminating(ctx, c.Client, stuck.Object)...)
	}
	for _, o := range held {
		explained = explained.WithHint("%s waits for the finalizers %v", o.Ref(), o.Meta().Finalizers)
	}
	return explained
}

// InstalledRecord returns the record for a command that has nothing to do without one.
func (c Cluster) InstalledRecord(ctx context.Context) (record.Record, error) {
	recorded, err := observe.FindRecord(ctx, c.Client, c.NamedNamespace)
	if err == nil {
		err = recorded.CheckExists()
	}
	return recorded, err
}
