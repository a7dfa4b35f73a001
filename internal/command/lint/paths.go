package lint

import (
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/scan"
	"aicr.example/aicr/pkg/scheduling"
)

const (
	// DeadPath is a registered path that reaches no pod.
	DeadPath finding.Kind = "dead-path"
	// WrongClass is a system selector on a DaemonSet.
	WrongClass finding.Kind = "wrong-class"
	// BaseList is a base list that is missing, or is not the chart's.
	BaseList finding.Kind = "base-list"
)

func (v variant) checkReach(scanned *scan.Scan, path values.Path, class scheduling.Class, list string) {
	if scanned.Reached[path.String()] {
		v.proven = append(v.proven, v.subject.Name+":"+path.String())
		return
	}
	reasons := ""
	for _, refusal := range v.rules.Refused {
		isSibling := refusal.Path[:len(refusal.Path)-1].Equal(path[:len(path)-1])
		if refusal.Path.Equal(path) || refusal.Unless != nil && isSibling {
			reasons += " (" + refusal.Reason + ")"
		}
	}
	v.report(finding.Errorf(DeadPath, "this path reaches no pod: Helm ignores what is written there%s", reasons), path.String(),
		fmt.Sprintf(`nodeScheduling:
  # Remove %s from the %s %s. Or, if a value turns its workload on:
  switches:
    - {paths: %[1]s, value: PATH.enabled, default: false}`, path, class, list))
}

func (v variant) checkClass(w workload.Workload) {
	if !w.Daemon || w.SelectorPath == nil || w.SelectorPath.Class != scheduling.System {
		return
	}
	fix := fmt.Sprintf("nodeScheduling:\n  # Remove %s from the system nodeSelectorPaths.", w.SelectorPath.Path)
	if w.TolerationPath != nil && w.TolerationPath.Class == scheduling.System {
		fix += fmt.Sprintf(" A path under both classes is for all nodes:\n  accelerated:\n    tolerationPaths: [%s]", w.TolerationPath.Path)
	}
	v.report(finding.Errorf(WrongClass, "a system selector would take %s off the GPU nodes", w.Name), w.SelectorPath.Path.String(), fix)
}

// checkBase compares the pod as the chart makes it with the pod when the base list is written out.
func (v variant) checkBase(w workload.Workload, gates scheduling.Gates) {
	t := w.TolerationPath
	if t == nil {
		return
	}
	if _, set := values.Get(v.subject.Tree, t.Path); set || componentspec.IsManifestPath(t.Path) {
		return
	}
	chartList := w.Spec.TolerationList()
	written := w.Marked.TolerationList()
	if t.Base != nil && fmt.Sprint(chartList) == fmt.Sprint(written) {
		return
	}
	// What the pod has whatever the path holds is in the template, and no part of the base.
	fixed := written
	if t.Base != nil {
		fixed = without(written, *t.Base)
	}
	base := without(chartList, fixed)
	if gates.Check(base...) != nil && t.GateExempt == "" {
		return // checkGate asks for an explicit list, which makes the base moot
	}
	f := finding.Errorf(BaseList, "the registry gives no base list, so nothing can be added to %s", w.Name)
	if t.Base != nil {
		f = finding.Errorf(BaseList,
			"the base list is %v, and the chart gives %s %v; adding a toleration would drop or add entries", *t.Base, w.Name, base)
	}
	v.report(f, t.Path.String(), "nodeScheduling:\n"+baseLines(t.Path, base))
}

// without removes each of drop from list once.
func without(list, drop []scheduling.Toleration) []scheduling.Toleration {
	out := append([]scheduling.Toleration{}, list...)
	for _, t := range drop {
		if i := slices.IndexFunc(out, func(have scheduling.Toleration) bool { return have.String() == t.String() }); i >= 0 {
			out = slices.Delete(out, i, i+1)
		}
	}
	return out
}

func (v variant) checkGate(w workload.Workload, gates scheduling.Gates) {
	f, found := placement.ToleratesGate(w, v.rules, gates)
	if !found {
		return
	}
	fix := otherPodsLines(w, "Turn that off in values if the chart allows. Otherwise say why it may pass:")
	if w.TolerationPath != nil {
		tree := values.Map{}
		values.Set(tree, w.TolerationPath.Path, componentspec.TolerationValues(componentspec.SafeReplacement(nil, gates)))
		fix = "values: " + string(values.JSON(tree))
	}
	v.report(f, w.Name, fix)
}

func otherPodsLines(w workload.Workload, comment string) string {
	return fmt.Sprintf("nodeScheduling:\n  # %s\n  otherPods:\n    %s: REASON", comment, w.Name)
}
