package lint

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/scan"
	"aicr.example/aicr/pkg/scheduling"
)

const (
	// UnreachedPod is a workload that no registered toleration path reaches.
	UnreachedPod finding.Kind = "unreached-pod"
	// NoSelectorPath is a workload whose node selector the chart takes as a value, and the registry does not list.
	NoSelectorPath finding.Kind = "no-selector-path"
	// UnlistedPath is a path that fills a custom resource's tolerations or node selector, and that the registry does not list.
	UnlistedPath finding.Kind = "unlisted-path"
)

// proposal is what it takes to word the lines for a path.
type proposal struct {
	variant
	gates scheduling.Gates
	// defaults are the chart's own values.
	defaults values.Map
}

// proposePaths marks every likely path of the chart, to learn which would reach what the registered ones do not.
func (v variant) proposePaths(ctx context.Context, registered []workload.Workload, gates scheduling.Gates) error {
	candidates, err := v.candidates(ctx)
	if err != nil {
		return err
	}
	_, defaults, err := v.chartValues(ctx, values.Map{})
	if err != nil {
		return err
	}
	p := proposal{v, gates, defaults}
	t := v.try(ctx, registered, candidates)
	for i, w := range t.workloads {
		if v.rules.OtherPods[w.Name] != "" {
			v.checkGate(registered[i], gates)
			continue
		}
		if w.TolerationPath != nil || !p.proposeFlag(ctx, w, candidates) {
			v.checkGate(w, gates)
			if registered[i].TolerationPath == nil {
				p.proposeTolerations(w, "")
			}
		}
		if w.SelectorPath != nil && w.SelectorPath.Class == "" {
			class := selectorClass(w)
			v.report(finding.Warningf(NoSelectorPath, "no selector path reaches it, so a node selector for %s pods would pass it by", class),
				w.Name, "nodeScheduling:\n"+listLines(class, "nodeSelectorPaths", w.SelectorPath.Path))
		}
	}
	return p.proposeResourcePaths(ctx, t)
}

// proposeFlag looks for a value like tolerateAllTaints, which keeps a list of tolerations from w. It reports whether there is one.
func (p proposal) proposeFlag(ctx context.Context, w workload.Workload, candidates []values.Path) bool {
	for _, flag := range values.Leaves(p.defaults) {
		_, chosen := values.Get(p.subject.Tree, flag)
		if chosen || !strings.Contains(strings.ToLower(flag[len(flag)-1]), "tolerate") || !values.Flag(p.defaults, flag, false) {
			continue
		}
		off := values.Map{}
		values.Set(off, flag, false)
		s := p.subject
		s.Tree = values.Merge(s.Tree, off)
		scanned, err := scan.Run(ctx, p.renderer, s, withPaths(componentspec.Rules{}, candidates))
		if err != nil {
			continue
		}
		for _, found := range scanned.Workloads {
			if found.Name == w.Name && found.TolerationPath != nil {
				p.checkGate(found, p.gates)
				p.proposeTolerations(found, "\nvalues: "+string(values.JSON(off)))
				return true
			}
		}
	}
	return false
}

// proposeTolerations reports w, with the lines that register the candidate that reaches it, followed by more.
func (p proposal) proposeTolerations(w workload.Workload, more string) {
	fix := otherPodsLines(w, "No value of the chart reaches it. Say why that is acceptable:")
	if w.TolerationPath != nil {
		path := w.TolerationPath.Path
		base := without(w.Spec.TolerationList(), w.Marked.TolerationList())
		if _, set := values.Get(p.subject.Tree, path); set { // the rendering does not show the chart's own list
			base = p.defaultList(path)
		}
		fix = p.tolerationLines(likelyClass(w), path, base) + more
	}
	what := "it"
	if w.Hook != "" {
		what = "this " + w.Hook + " hook"
	}
	p.report(finding.Errorf(UnreachedPod, "no toleration path reaches %s, so a site's taint would keep it Pending", what), w.Name, fix)
}

// proposeResourcePaths reports the paths that reach nothing but a custom resource, whose operator may make pods from it.
func (p proposal) proposeResourcePaths(ctx context.Context, t trial) error {
	resources, err := scan.CustomResourcePaths(ctx, p.renderer, p.subject, t.rules)
	if err != nil { // some charts refuse a selector beside an affinity
		return ctx.Err()
	}
	for _, text := range slices.Sorted(maps.Keys(resources)) {
		path := values.MustPath(text)
		if t.reachesWorkload(path) {
			continue
		}
		if p.isListed(path) {
			p.checkResourceBase(path, resources[text])
			continue
		}
		fix := "nodeScheduling:\n" + listLines(scheduling.System, "nodeSelectorPaths", path)
		if isTolerations(path) {
			fix = p.tolerationLines(scheduling.System, path, p.defaultList(path))
		}
		p.report(finding.Warningf(UnlistedPath, "this path fills %s, and no site can reach the pods that are made from that; "+
			"if they are for GPU nodes, list it under accelerated", resources[text]), text, fix)
	}
	return nil
}

// checkResourceBase is checkBase for a registered path that only a custom resource reads.
func (p proposal) checkResourceBase(path values.Path, resource string) {
	t, isList := p.rules.TolerationAt(path)
	if _, set := values.Get(p.subject.Tree, path); isList && !set && t.Base == nil {
		p.report(finding.Errorf(BaseList, "the registry gives no base list, so nothing can be added to %s", resource),
			path.String(), "nodeScheduling:\n"+baseLines(path, p.defaultList(path)))
	}
}

func (p proposal) defaultList(path values.Path) []scheduling.Toleration {
	value, _ := values.Get(p.defaults, path)
	list, _ := componentspec.ReadTolerations(value) // anything but a list holds none
	return append([]scheduling.Toleration{}, list...)
}

// tolerationLines registers path. A base that passes the gate is left out, since an explicit list has to replace it.
func (p proposal) tolerationLines(class scheduling.Class, path values.Path, base []scheduling.Toleration) string {
	lines := "nodeScheduling:\n" + listLines(class, "tolerationPaths", path)
	if class == scheduling.AllNodes {
		lines = "nodeScheduling:\n  # If it is only for GPU nodes, leave out system.\n" +
			listLines(scheduling.Accelerated, "tolerationPaths", path) + "\n" + listLines(scheduling.System, "tolerationPaths", path)
	}
	if p.gates.Check(base...) != nil {
		return lines
	}
	return lines + "\n" + baseLines(path, base)
}

func listLines(class scheduling.Class, list string, path values.Path) string {
	return fmt.Sprintf("  %s:\n    %s: [%s]", class, list, path)
}

func baseLines(path values.Path, base []scheduling.Toleration) string {
	return fmt.Sprintf("  baseTolerations:\n    %s: %s", path, values.JSON(base))
}
