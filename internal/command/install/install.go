// Package install is aicr install on a cluster: observe, plan, ask, apply.
package install

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/pkg/oci"
)

// Options are one run's.
type Options struct {
	command.Change
	// Bundle is nil for the recorded one.
	Bundle             *bundlesource.Source
	Site               *siteedit.Flags
	Wait, Adopt, Prune bool
	// Registry holds the signatures.
	Registry *oci.Client
	// TimeoutGiven says that the user chose the Timeout.
	TimeoutGiven bool
}

// rounds bounds how often a run starts over because another one got in between.
const rounds = 8

// Run checks everything, writes the record, and then brings the cluster in line with it.
// The same command completes an interrupted run.
func Run(ctx context.Context, cluster command.Cluster, options Options) (*command.Result, error) {
	applier := cluster.Applier(options.Change)
	applier.Wait = options.Wait
	applier.Running = func(ctx context.Context, p *plan.Plan) ([]apply.State, error) {
		states, unchecked, err := status.Progress(ctx, cluster, p)
		cluster.UI.Warn(cluster.Printer.Indented(unchecked)...)
		return states, err
	}
	result := &command.Result{DryRun: options.DryRun}
	for range rounds {
		p, err := prepare(ctx, cluster, options)
		if err == nil && !options.DryRun {
			p.Record, err = applier.SaveRecord(ctx, p.Record)
		}
		if kube.IsConflict(err) {
			continue // nothing is written yet, and the flags apply to the other run's site just as well
		}
		if err != nil {
			return nil, err
		}
		if result.Objects == nil {
			applier.Started = time.Now() // the time that the user took to answer does not count
		}
		addRound(result, p, cluster.Printer)
		if options.DryRun {
			return result, nil
		}
		overtaken, err := applier.Install(ctx, p)
		if err != nil {
			return nil, hint.Wrap(explain(ctx, cluster, p, err)).WithHint("the site is recorded; run the same command again to finish")
		}
		// What waited for the operator's labels may go ahead, now that the operator is ready.
		unblocked := options.Wait && len(p.Pending) > 0 && slices.ContainsFunc(p.Releases, (*plan.Release).Changed)
		if !overtaken && !unblocked {
			return result, nil
		}
		// Follow the record from here on. It has this run's changes, unless a later one removed them.
		options = Options{Change: options.Change, Site: &siteedit.Flags{}, Registry: options.Registry, Wait: options.Wait, Adopt: options.Adopt}
	}
	return nil, hint.Errorf("another aicr install keeps changing the record").WithHint("wait for it to end, and run this again")
}

// Preview returns the plan that Run would start with. It writes nothing and asks nothing.
func Preview(ctx context.Context, cluster command.Cluster, options Options) (*plan.Plan, error) {
	options.DryRun = true
	return prepare(ctx, cluster, options)
}

// prepare returns a plan that the cluster takes and the user agrees to. It writes nothing.
func prepare(ctx context.Context, cluster command.Cluster, options Options) (*plan.Plan, error) {
	var observed plan.Observed
	err := parallel.All(ctx,
		func(ctx context.Context) error { return observe.CheckFlux(ctx, cluster.Client) },
		func(ctx context.Context) (err error) {
			observed.Record, err = readRecord(ctx, cluster, options.Adopt)
			return err
		},
		func(ctx context.Context) (err error) {
			observed.Nodes, err = observe.Nodes(ctx, cluster.Client)
			return err
		},
		func(ctx context.Context) (err error) {
			observed.KubeVersion, err = cluster.Client.Version(ctx)
			return err
		})
	if err != nil {
		return nil, err
	}
	filled, err := observed.Record.Fill(options.Bundle, options.Site)
	if err != nil {
		return nil, err
	}
	if err := filled.Source.Verify(ctx, options.Registry, filled.SignerToCheck(observed.Record)); err != nil {
		return nil, err
	}
	p, err := observe.Plan(ctx, cluster.Client, plan.Request{Filled: filled, Adopt: options.Adopt, Prune: options.Prune}, observed)
	if err != nil {
		return nil, err
	}
	if p.Refusal != nil {
		return nil, p.Refusal
	}
	hasManifests := slices.ContainsFunc(p.Releases, func(r *plan.Release) bool { return len(r.Manifests) > 0 })
	if options.TimeoutGiven && !options.Wait && !options.Prune && !hasManifests {
		return nil, errors.New("--timeout has no effect, as this run waits for nothing: add --wait")
	}
	if err := apply.DryRunInstall(ctx, cluster.Client.DryRun(), p); err != nil {
		return nil, err
	}
	if p.Record.Changed() {
		cluster.UI.Warn(p.Stack.SecretWarnings("the cluster's record", true)...)
	}
	_, warnings := splitPlacement(p)
	return p, cluster.Confirm(ctx, options.Change, slices.Concat(p.Findings, warnings), p.Consequences)
}

// readRecord also finds the record of an export in its deployer's namespace, for which the plan then refuses.
// Plain Helm undoes nothing by itself, so --adopt may take over its releases, with a record of its own.
func readRecord(ctx context.Context, cluster command.Cluster, adopt bool) (record.Record, error) {
	found, err := observe.FindRecord(ctx, cluster.Client, cluster.NamedNamespace)
	if err != nil || !adopt || found.Namespace == cluster.Namespace || found.IsExported() && found.Deployer().RunsInCluster() {
		return found, err
	}
	if found.IsExported() {
		cluster.UI.Warn("once the releases are adopted, stop running " + path.Join(found.Export.Folder, found.Deployer().Script) +
			", and delete the export's record: kubectl delete configmap " + record.Ref(found.Namespace).Name + " -n " + found.Namespace)
	}
	return observe.Record(ctx, cluster.Client, cluster.Namespace)
}

// splitPlacement picks what makes install exit 1. The rest goes by the values alone, and is for check and status to fail on.
func splitPlacement(p *plan.Plan) (failures, warnings []finding.Finding) {
	failures, warnings = finding.Split(p.Placement, finding.OfKind(placement.PodSecurity))
	_, unsuited := finding.Split(p.Compatibility, finding.OfKind(compat.NotChecked))
	return failures, append(unsuited, warnings...)
}

func addRound(result *command.Result, p *plan.Plan, printer finding.Printer) {
	isFirst := result.Objects == nil
	for _, action := range p.Actions() {
		if isFirst || action.Verb != plan.Unchanged && action.Verb != plan.Reconciled {
			result.Objects = append(result.Objects, action)
		}
	}
	failures, warnings := splitPlacement(p)
	result.Consequences = appendNew(result.Consequences, printer.Texts(p.Consequences))
	result.Warnings = appendNew(result.Warnings, printer.Texts(slices.Concat(p.Findings, warnings)))
	if isFirst {
		losses, _ := finding.Split(p.Consequences, finding.OfKind(compat.BreaksDriver))
		unchecked, unsuited := finding.Split(p.Compatibility, finding.OfKind(compat.NotChecked))
		result.Compatibility = printer.Print(append(losses, unsuited...))
		result.Notes = slices.Concat(printer.Texts(unchecked), p.Stack.UnpinnedNotes(deployer.Direct))
	}
	result.Bundle = p.Record.Bundle
	result.Changes = append(result.Changes, p.Changes...)
	result.Pending = printer.Texts(p.Pending)
	result.Findings = printer.Texts(failures)
}

func appendNew(list, more []string) []string {
	return append(list, slices.DeleteFunc(more, func(text string) bool { return slices.Contains(list, text) })...)
}
