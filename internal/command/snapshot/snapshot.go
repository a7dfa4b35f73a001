// Package snapshot is aicr snapshot: it reads what status, check, diff and import may ask of a cluster, and takes the secrets out.
package snapshot

import (
	"context"
	"time"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/cluster/snapshotfile"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/admission"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/recipe"
)

// NotSaved is something that a snapshot cannot tell about.
const NotSaved finding.Kind = "not-saved"

// Options say what a snapshot holds beyond what every one does.
type Options struct {
	// Bundle, unless nil, is one that the snapshot will be asked about.
	Bundle *bundlesource.Source
	// Registry, unless nil, has further components that it will be asked about.
	Registry *recipe.Registry
	// Logs adds those that status reads.
	Logs bool
}

// Report is a snapshot, and what it lacks.
type Report struct {
	Snapshot *snapshotfile.Snapshot
	finding.Report
}

// taker is one run of Take. Until the last step, what it holds is whole, and has its secrets.
type taker struct {
	Report
	client  *kube.Client
	options Options
	// namedNamespace is -n, or "".
	namedNamespace string
	// components are those of the records, of the given bundle and of the built-in registry.
	components []bundle.Component
	// stacks are the recorded ones, and the given bundle with no site.
	stacks []*desired.Stack
	// records are those that are saved, and withheld those that hold a secret.
	records, withheld []record.Record
	// operatorNamespaces has one, unless a record and the policy disagree.
	operatorNamespaces []string
	objects            map[object.Ref]*item
	// refused names what the user may not read.
	refused  []string
	standIns redact.StandIns
	// hiddenMessages has what is saved for each message so far. Thousands of pods may have the same one.
	hiddenMessages map[string]string
}

// Take reads the cluster. It needs only permissions to read, and notes each that it lacks.
func Take(ctx context.Context, cluster command.Cluster, options Options) (*Report, error) {
	t := &taker{client: cluster.Client, options: options, objects: map[object.Ref]*item{}, hiddenMessages: map[string]string{}}
	t.namedNamespace = cluster.NamedNamespace
	t.Snapshot = &snapshotfile.Snapshot{}
	for _, step := range []func(context.Context) error{
		t.readServer,
		func(ctx context.Context) error { return t.readRecords(ctx, cluster.Namespace) },
		t.readProven, t.addComponents, t.readNodes, t.readOperator, t.readWorkloads, t.readPods, t.readBudgetsAndClaims, t.readEvents,
		t.readSharing, t.readNeeds, t.readStacks, t.readSecrets, t.readReleases,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	t.trimAndHide(redact.From(ctx))
	if options.Logs {
		if err := t.readLogs(ctx); err != nil {
			return nil, err
		}
	}
	if len(t.refused) > 0 {
		refused := distinct(t.refused)
		f := finding.Warningf(NotSaved, "without permission to read %s, the snapshot lacks them, and answers from it say so", refused)
		t.Add(f.About("", refused...))
	}
	return &t.Report, nil
}

func (t *taker) readServer(ctx context.Context) (err error) {
	t.Snapshot.Taken = t.client.Now().UTC().Truncate(time.Second)
	if t.Snapshot.Version, err = t.client.Version(ctx); err != nil {
		return err
	}
	if t.Snapshot.APIs, err = t.client.APIs(ctx); err != nil {
		return err
	}
	served, err := observe.Admission(ctx, t.client)
	if served.APIVersion == admission.Beta && !served.GateIsUnknown {
		t.Snapshot.Features = map[string]bool{admission.FeatureGate: !served.GateIsOff}
	}
	return err
}
