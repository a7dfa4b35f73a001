package lint

import (
	"context"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/scan"
	"aicr.example/aicr/pkg/scheduling"
)

// trial is a scan with candidates beside the registered paths. A path without a class is a candidate.
type trial struct {
	rules componentspec.Rules
	// workloads are in the order of the scan without candidates.
	workloads []workload.Workload
}

// try marks the candidates, and drops those that would do harm until none does. Dropping one may uncover another.
func (v variant) try(ctx context.Context, registered []workload.Workload, candidates []values.Path) trial {
	for len(candidates) > 0 {
		t := trial{rules: withPaths(v.rules, candidates)}
		scanned, err := scan.Run(ctx, v.renderer, v.subject, t.rules)
		if err != nil || len(scanned.Workloads) != len(registered) { // the chart refuses them beside the registered paths
			break
		}
		t.workloads = scanned.Workloads
		harmful := t.mergedGlobals()
		if len(harmful) == 0 {
			harmful = t.harmful(registered)
		}
		if len(harmful) == 0 {
			return t
		}
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(p values.Path) bool { return values.Covered(harmful, p) })
	}
	return trial{rules: v.rules, workloads: registered}
}

// mergedGlobals returns the global selectors that a chart merges with a workload's own. Helm's merge writes into the global,
// so with that set, one workload's labels leak to the next, and nothing can be told from the markers.
func (t trial) mergedGlobals() (paths []values.Path) {
	for _, w := range t.workloads {
		if reaching := scan.SelectorsOf(w, t.rules); len(reaching) > 1 && reaching[0][0] == "global" && t.isCandidateSelector(reaching[0]) {
			paths = append(paths, reaching[0])
		}
	}
	return paths
}

// harmful returns the candidates that hide a registered path or the chart's own selector, and the selectors that fit no one class.
func (t trial) harmful(registered []workload.Workload) (paths []values.Path) {
	classes := map[string]scheduling.Class{}
	for i, w := range t.workloads {
		if registered[i].TolerationPath != nil && w.TolerationPath != nil && w.TolerationPath.Class == "" {
			paths = append(paths, w.TolerationPath.Path)
		}
		class := selectorClass(w)
		hides := registered[i].SelectorPath != nil && w.SelectorPath != nil && w.SelectorPath.Class == ""
		for key := range w.Spec.NodeSelector {
			_, kept := w.Marked.NodeSelector[key]
			hides = hides || !kept
		}
		for _, p := range scan.SelectorsOf(w, t.rules) {
			other, shared := classes[p.String()]
			classes[p.String()] = class
			if t.isCandidateSelector(p) && (hides || class == scheduling.AllNodes || shared && other != class) {
				paths = append(paths, p)
			}
		}
	}
	return paths
}

func (t trial) isCandidateSelector(p values.Path) bool {
	return slices.ContainsFunc(t.rules.Selectors, func(s componentspec.SelectorPath) bool { return s.Class == "" && s.Path.Equal(p) })
}

// reachesWorkload reports whether p is the path of some workload, or one of its selectors.
func (t trial) reachesWorkload(p values.Path) bool {
	return slices.ContainsFunc(t.workloads, func(w workload.Workload) bool {
		return w.TolerationPath != nil && w.TolerationPath.Path.Equal(p) || slices.ContainsFunc(scan.SelectorsOf(w, t.rules), p.Equal)
	})
}

// likelyClass is the class that a workload's own spec suggests: a DaemonSet is for all nodes, unless it selects NVIDIA's.
func likelyClass(w workload.Workload) scheduling.Class {
	if !w.Daemon {
		return scheduling.System
	}
	selects := string(values.JSON([]any{w.Spec.NodeSelector, w.Spec.RequiredTerms()}))
	if w.Operand != nil || strings.Contains(selects, "nvidia.com/") || strings.Contains(selects, "10de") {
		return scheduling.Accelerated
	}
	return scheduling.AllNodes
}

// selectorClass is the class of selector that w can take. With AllNodes, it takes none.
func selectorClass(w workload.Workload) scheduling.Class {
	if w.TolerationPath != nil && w.TolerationPath.Class == scheduling.Accelerated {
		return scheduling.Accelerated
	}
	return likelyClass(w)
}
