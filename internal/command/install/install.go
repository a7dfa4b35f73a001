// Package install is aicr install on a cluster: observe, plan, ask, apply.
package install

import (
	"cmp"
	"context"
	"errors"
	"path"
	"reflect"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/rollout"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/pkg/oci"
)

// Options are one run's.
type Options struct {
	command.WriteOptions
	// Bundle is nil for the recorded one.
	Bundle             *bundlesource.Source
	Site               *siteedit.Flags
	Wait, Adopt, Prune bool
	// SiteFile, unless "", is for record.Record's.
	SiteFile string
	// Spare are leftovers that stay even with Prune.
	Spare []record.Owned
	// Undoes says that the run goes back to the proven record. It lifts a pause that is in its way, and has the guard replace pods.
	Undoes bool
	// Soaks says that the caller watches the cluster for longer, and only then keeps its record as the proven one.
	Soaks bool
	// Registry holds the signatures.
	Registry *oci.Client
	Upstream *command.Upstream
	// TimeoutGiven says that the user chose the Timeout.
	TimeoutGiven bool
}

// rounds bounds how often a run starts over because another one got in between.
const rounds = 8

// Prepared is a plan that the cluster takes, with all that the user has to see before it is applied.
type Prepared struct {
	*plan.Plan
	Drivers *change.Drivers
	// Shown are the plan's findings and the judgement's.
	Shown []finding.Finding

	before record.Record
	nodes  []node.Node
}

// HasHolds reports whether an earlier run has left nodes to the guard.
func (p *Prepared) HasHolds() bool { return slices.ContainsFunc(p.nodes, node.Node.AwaitsGuard) }

func (p *Prepared) changesDriverPods() bool {
	return p.Drivers != nil && len(p.Drivers.ToHold)+len(p.Drivers.Pending) > 0
}

// Run checks everything, writes the record, and then brings the cluster in line with it.
// The same command completes an interrupted run.
func Run(ctx context.Context, cluster command.Cluster, options Options) (*command.Applied, error) {
	result := &command.Applied{DryRun: options.DryRun}
	ctx, stopWatches := context.WithCancel(ctx)
	defer stopWatches()
	applier := cluster.Applier(options.WriteOptions)
	applier.Wait = options.Wait
	for range rounds {
		watch := status.NewWatch(ctx, cluster)
		applier.Running = guarded(cluster, watch, options)
		p, err := Prepare(ctx, cluster, options)
		if err == nil {
			err = options.Confirm(ctx, p.Shown)
		}
		if err == nil && !options.DryRun {
			err = keepWayBack(ctx, cluster, p, options)
		}
		if err == nil && options.Wait && p.changesDriverPods() {
			err = watch.ExpectDriverChange(ctx, p.Plan)
		}
		if err == nil && !options.DryRun {
			p.Record, err = applier.SaveRecord(ctx, p.Record)
		}
		if err == nil && !options.DryRun && options.Wait {
			err = hold(ctx, cluster, p, options)
		}
		if kube.IsConflict(err) {
			continue // nothing is written yet, and the flags apply to the other run's site just as well
		}
		if err != nil {
			return nil, err
		}
		addRound(result, p, redact.From(ctx))

		overtaken := false
		if !options.DryRun {
			if p.Writes() {
				watch.ExpectChange()
			}
			overtaken, err = applier.Install(ctx, p.Plan)
			if fault, isFault := errors.AsType[*status.FaultError](err); isFault {
				result.EndedAt = fault.Findings
				result.Findings = slices.Concat(fault.Findings, result.Findings, endedEarly(p, fault))
				return result, nil
			}
			if err != nil {
				return nil, hint.Wrap(explain(ctx, cluster, p, err)).WithHint("the site is recorded; run the same command again to finish")
			}
		}
		// What waited for the operator's labels may go ahead, now that the operator is ready.
		unblocked := options.Wait && len(p.Pending) > 0 && slices.ContainsFunc(p.Releases, (*plan.ReleasePlan).Changed)
		if options.DryRun || !overtaken && !unblocked {
			for _, f := range command.AsWarnings(p.Pending) {
				result.Add(f.WithFix(finding.Advise("run aicr install again later")))
			}
			if !options.Wait || options.DryRun {
				return result, nil
			}
			verdict, err := watch.Verdict(ctx)
			if err != nil {
				return nil, err
			}
			notes, err := keepProven(ctx, cluster, options)
			result.Findings = finding.Distinct(slices.Concat(verdict, result.Findings, notes)) // its error takes the place of a like warning
			return result, err
		}
		// Follow the record from here on. It has this run's changes, unless a later one removed them.
		options = Options{
			WriteOptions: options.WriteOptions, Site: &siteedit.Flags{}, Registry: options.Registry, Upstream: options.Upstream,
			Wait: options.Wait, Adopt: options.Adopt, Undoes: options.Undoes, Soaks: options.Soaks,
		}
	}
	return nil, hint.Errorf("another aicr install keeps changing the record").WithHint("wait for it to end, and run this again")
}

// Prepare plans and judges an install. It writes nothing and asks nothing.
func Prepare(ctx context.Context, cluster command.Cluster, options Options) (*Prepared, error) {
	var observed plan.Observed
	var notices []finding.Finding
	target := command.Target{Client: cluster.Client, Upstream: options.Upstream}
	err := parallel.All(ctx,
		func(ctx context.Context) error { return observe.CheckFlux(ctx, cluster.Client) },
		func(ctx context.Context) (err error) {
			observed.Record, notices, err = readRecord(ctx, cluster, options.Adopt)
			return err
		},
		func(ctx context.Context) (err error) {
			observed.Nodes, err = observe.Nodes(ctx, cluster.Client)
			return err
		},
		func(ctx context.Context) (err error) {
			target.KubeVersion, err = cluster.Client.Version(ctx)
			return err
		})
	if err != nil {
		return nil, err
	}
	filled, err := observed.Record.Fill(options.Bundle, options.Site)
	if err != nil {
		return nil, err
	}
	if err := sitecheck.RefuseInClear(filled.Stack, deployer.Direct, observed.Record.Site); err != nil {
		return nil, err
	}
	if err := filled.Source.Verify(ctx, options.Registry, filled.SignerToCheck(observed.Record)); err != nil {
		return nil, err
	}
	observed.Record.SiteFile = cmp.Or(options.SiteFile, observed.Record.SiteFile)
	request := plan.Request{Filled: filled, Adopt: options.Adopt, Prune: options.Prune, Spare: options.Spare}
	p, err := observe.Plan(ctx, cluster.Client, request, observed)
	if err != nil {
		return nil, err
	}
	target.Nodes = observed.Nodes
	p.Change.Guarded = options.Wait
	p.Change.Unguarded = !options.Wait && !options.DryRun
	judgement, err := target.Judge(ctx, p.Change)
	if err := errors.Join(err, p.Refusal, judgement.Refusal); err != nil {
		return nil, err
	}
	hasManifests := slices.ContainsFunc(p.Releases, func(r *plan.ReleasePlan) bool { return len(r.Manifests) > 0 })
	if options.TimeoutGiven && !options.Wait && !options.Prune && !hasManifests {
		return nil, errors.New("--timeout has no effect, as this run waits for nothing: add --wait")
	}
	unverified, err := options.Upstream.VerifyCharts(ctx, p.Stack, deployer.Direct, liveCharts(p))
	if err != nil {
		return nil, err
	}
	if err := apply.DryRunInstall(ctx, cluster.Client.DryRun(), p); err != nil {
		return nil, err
	}

	if options.Wait {
		if err := rollout.CheckGuard(ctx, cluster, p.Stack, judgement.Drivers); err != nil {
			return nil, err
		}
	}
	if filled.Source.Identity != observed.Record.Bundle.Identity {
		notices = append(notices, sitecheck.BundledSecrets(p.Stack, "the cluster's record")...)
	}
	notices = append(notices, unverified...)
	if options.Undoes { // it lifts the pause that this warns of
		judgement.Findings = slices.DeleteFunc(judgement.Findings, finding.OfKind(change.HeldUpgrade))
	}
	// The rest of placement goes by the values alone, without the charts and what was patched by hand. --wait judges the live workloads.
	certain, guessed := finding.Split(p.Placement, finding.OfKind(placement.PodSecurity))
	shown := slices.Concat(judgement.Findings, p.Findings, command.AsWarnings(guessed), notices, certain)
	shown = finding.At(command.PlaceOf(p.Record), shown)
	return &Prepared{Plan: p, Drivers: judgement.Drivers, Shown: shown, before: observed.Record, nodes: observed.Nodes}, nil
}

func liveCharts(p *plan.Plan) (charts []componentspec.Chart) {
	for _, r := range p.Releases {
		if r.Live() != nil {
			charts = append(charts, r.LiveChart)
		}
	}
	return charts
}

// readRecord also finds the record of an export in its deployer's namespace, for which the plan then refuses.
// Plain Helm undoes nothing by itself, so --adopt may take over its releases, with a record of its own.
func readRecord(ctx context.Context, cluster command.Cluster, adopt bool) (recorded record.Record, notices []finding.Finding, err error) {
	found, err := observe.FindRecord(ctx, cluster.Client, cluster.NamedNamespace)
	if err != nil || !adopt || found.Namespace == cluster.Namespace || found.IsExported() && found.Deployer().RunsInCluster() {
		return found, nil, err
	}
	if found.IsExported() {
		const format = "once the releases are adopted, stop running %s, and delete the export's record"
		f := finding.Warningf(plan.Adopts, format, path.Join(found.Export.Folder, found.Deployer().Script))
		f.Fix = finding.Run("kubectl", "delete", "configmap", record.Ref(found.Namespace).Name, "-n", found.Namespace)
		notices = append(notices, f)
	}
	recorded, err = observe.Record(ctx, cluster.Client, cluster.Namespace)
	if !recorded.Exists() { // the new record starts with what nothing may drop
		recorded.Site.Verify = found.Site.Verify
		recorded.Site.Gates = found.Site.Gates
	}
	return recorded, notices, err
}

func addRound(result *command.Applied, p *Prepared, secrets *redact.Secrets) {
	isFirst := result.Objects == nil
	for _, action := range p.Actions() {
		if isFirst || action.Verb != plan.Unchanged && action.Verb != plan.Reconciled {
			result.Objects = append(result.Objects, action)
		}
	}
	if isFirst {
		result.Drivers = p.Drivers
	}
	for _, f := range p.Shown {
		if !slices.ContainsFunc(result.Findings, func(earlier finding.Finding) bool { return reflect.DeepEqual(earlier, f) }) {
			result.Add(f)
		}
	}
	result.Bundle = p.Record.Bundle
	result.Changes = append(result.Changes, desired.WithoutSecrets(p.Changes, secrets)...)
}
