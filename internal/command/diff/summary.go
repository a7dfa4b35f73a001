package diff

import (
	"context"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/render/scan"
	"aicr.example/aicr/pkg/scheduling"
)

func (p *pair) summarize(ctx context.Context) error {
	p.compareImages()
	p.comparePermissions()
	p.compareCRDs()
	p.compareRestarts()
	for _, key := range p.common() {
		for _, field := range immutableChanges(p.old.objects[key], p.new.objects[key]) {
			p.immutable(key, field)
		}
		p.compareScheduling(key)
	}
	if old := p.old.component; old != nil {
		known := p.secrets()
		p.addValuesInSecrets(known)
		for _, change := range p.new.component.ChangesFrom(old.Tree()) {
			if slices.Contains(values.Strings(old.FromSecrets), change.Path) || old.MayHoldSecrets && !strings.HasPrefix(change.Change, "+") {
				change.Change = redact.Hidden
			}
			p.add(Values, "%s  %s", change.Path, known.Hide(change.Change))
		}
	}
	changesValues := slices.ContainsFunc(p.out.Changes, func(c Change) bool { return c.Kind == Values })
	if changesValues && len(p.old.objects)+len(p.new.objects)+len(p.old.crds)+len(p.new.crds) == 0 {
		p.add(Values, "these values change no object; check their spelling")
	}
	return p.compareSets(ctx)
}

func sortedKeys[T any](a, b map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// compareRestarts leaves out the driver, which is for the judgement.
func (p *pair) compareRestarts() {
	var names []string
	for _, key := range p.common() {
		before, after := p.old.objects[key], p.new.objects[key]
		switch kind := after.Kind(); {
		case after.Annotation(workload.HookAnnotation) != "":
		case gpuoperator.IsPolicy(after.Ref()):
			if operator := scan.OperatorOf(p.new.subject()); operator != nil {
				names = append(names, change.RestartedOperands(*operator, before.Map("spec"), after.Map("spec"))...)
			}
		case slices.Contains([]string{"DaemonSet", "Deployment", "StatefulSet"}, kind):
			if !values.Equal(before.Map("spec", "template"), after.Map("spec", "template")) {
				names = append(names, key)
			}
		case kind != "Job" && kind != "CronJob" && !values.Equal(before["spec"], after["spec"]):
			if made, _ := workload.Of(after, nil); len(made) > 0 { // check reports a spec that cannot be read
				names = append(names, "the pods of "+key)
			}
		}
	}
	if len(names) > 0 {
		p.add(Restarts, "%s", report.Wrap(strings.Join(names, ", "), 130))
	}
}

func (p *pair) compareScheduling(key string) {
	// check reports a spec that cannot be read.
	before, _ := workload.Of(p.old.objects[key], scan.OperatorOf(p.old.subject()))
	after, _ := workload.Of(p.new.objects[key], scan.OperatorOf(p.new.subject()))
	if len(before) == 0 || len(after) == 0 {
		return
	}
	was, now := before[0].Spec, after[0].Spec
	if changes := desired.ListChanges(was.TolerationList(), now.TolerationList()); len(changes) > 0 {
		p.add(Scheduling, "%s tolerations: %s", key, strings.Join(changes, ", "))
	}
	wasLabels, nowLabels := scheduling.Selector(was.NodeSelector).Pairs(), scheduling.Selector(now.NodeSelector).Pairs()
	what := "nodeSelector"
	if after[0].Operand != nil { // their selectors are fixed, but the set of operands is not
		what = "operands"
		wasLabels = workloadNames(before)
		nowLabels = workloadNames(after)
	}
	if changes := signed(minus(nowLabels, wasLabels), minus(wasLabels, nowLabels)); changes != "" {
		p.add(Scheduling, "%s %s: %s", key, what, changes)
	}
	if !values.Equal(was.Affinity, now.Affinity) {
		p.add(Scheduling, "%s changes its affinity", key)
	}
}

func workloadNames(workloads []workload.Workload) (names []string) {
	for _, w := range workloads {
		names = append(names, w.Name)
	}
	return names
}

func signed(added, removed []string) string {
	var parts []string
	for _, name := range added {
		parts = append(parts, "+ "+name)
	}
	for _, name := range removed {
		parts = append(parts, "- "+name)
	}
	return strings.Join(parts, ", ")
}

// compareSets lists the hooks and other objects that come and go.
func (p *pair) compareSets(ctx context.Context) error {
	lines := map[string][]string{}
	var newHookPods []string
	for _, key := range sortedKeys(p.old.objects, p.new.objects) {
		before, after := p.old.objects[key], p.new.objects[key]
		was, now := before.Annotation(workload.HookAnnotation), after.Annotation(workload.HookAnnotation)
		var label string
		switch {
		case now != "" && now != was:
			label = "new " + now + " hook"
			if object.PodSpecPath(after.Ref()) != nil {
				newHookPods = append(newHookPods, key)
			}
		case was != "" && now == "":
			label = "no longer a " + was + " hook"
		case before == nil:
			label = "added"
		case after == nil:
			label = "removed"
		default:
			continue
		}
		lines[label] = append(lines[label], key)
	}
	for _, label := range slices.Sorted(maps.Keys(lines)) {
		kind := Objects
		if strings.HasSuffix(label, "hook") {
			kind = Hooks
		}
		p.add(kind, "%s", report.Wrap(label+": "+strings.Join(lines[label], ", "), 130))
	}
	return p.describeHookPods(ctx, newHookPods)
}

// describeHookPods says which tolerations the pods of new hooks get, since one that is never scheduled hangs the upgrade.
func (p *pair) describeHookPods(ctx context.Context, newHookPods []string) error {
	if len(newHookPods) == 0 {
		return nil
	}
	scanned, err := scan.Run(ctx, p.new.renderer, p.new.subject(), p.new.component.Scheduling)
	if err != nil {
		return err
	}
	for _, w := range scanned.Workloads {
		switch {
		case !slices.Contains(newHookPods, w.Name):
		case w.TolerationPath == nil:
			p.add(Hooks, "%s takes no tolerations from any path, so it needs an untainted node or it hangs the upgrade", w.Name)
		default:
			p.add(Hooks, "%s takes %s, so a taint on %s nodes that is not in that list can hang the upgrade",
				w.Name, w.TolerationPath.Path, w.TolerationPath.Class)
		}
	}
	return nil
}
