// Package scan renders a component with a marker in each scheduling path, to learn which paths reach which workloads.
package scan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/pkg/scheduling"
)

// markerPrefix starts the key of each marker toleration and label.
const markerPrefix = "marker.aicr/"

// Scan is what rendering a component shows.
type Scan struct {
	Workloads []workload.Workload
	// Reached holds each path whose marker some pod carries.
	Reached map[string]bool
	// MarkedProblems show only once the paths are filled.
	Problems, MarkedProblems []Problem
	// Docs are the rendering without markers.
	Docs []*chart.Doc
}

// rendered is a workload of one rendering.
type rendered struct {
	workload.Workload
	// id matches it between two renderings, even if its name is random.
	id string
}

// Run renders s twice: as it is, and with a marker in each of r's paths. Helm ignores a value that no template reads,
// so a marker that arrives is the only proof that a path works.
func Run(ctx context.Context, renderer chart.Renderer, s chart.Subject, r componentspec.Rules) (*Scan, error) {
	scan := &Scan{Reached: map[string]bool{}}
	var plain, marked []rendered
	var group errgroup.Group
	group.Go(func() (err error) {
		scan.Docs, err = renderer.Render(ctx, s)
		plain, scan.Problems = read(scan.Docs, s)
		return err
	})
	var markedErr error
	marked, scan.MarkedProblems, markedErr = render(ctx, renderer, mark(s, r))
	if markedErr != nil { // some charts refuse a selector beside an affinity
		for _, path := range r.Selectors {
			scan.Reached[path.Path.String()] = true
		}
		r.Selectors = nil
		marked, scan.MarkedProblems, markedErr = render(ctx, renderer, mark(s, r))
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if markedErr != nil {
		return nil, markedErr
	}
	for _, m := range marked {
		m.readMarkers(r, scan.Reached)
		if i := slices.IndexFunc(plain, func(w rendered) bool { return w.id == m.id }); i >= 0 {
			w := &plain[i]
			w.TolerationPath = m.TolerationPath
			w.SelectorPath = m.SelectorPath
			w.Marked = m.Spec
			if w.TolerationPath != nil {
				w.Spec.Tolerate(w.TolerationPath.Fixed...)
				w.Marked.Tolerate(w.TolerationPath.Fixed...)
			}
		}
	}
	for _, w := range plain {
		scan.Workloads = append(scan.Workloads, w.Workload)
	}
	return scan, nil
}

func tolerationMarker(i int) string { return fmt.Sprintf("%stoleration-%d", markerPrefix, i) }
func selectorMarker(i int) string   { return fmt.Sprintf("%sselector-%d", markerPrefix, i) }

func mark(s chart.Subject, r componentspec.Rules) chart.Subject {
	s.Tree = values.DeepCopy(s.Tree)
	for i, t := range r.Tolerations {
		list, _ := t.List(s.Tree) // where the base is unknown, the marker stands alone
		marker := scheduling.Toleration{Key: tolerationMarker(i), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
		values.Set(s.Tree, t.Path, componentspec.TolerationValues(append(slices.Clip(list), marker)))
	}
	for i, path := range r.Selectors {
		path.Add(s.Tree, scheduling.Selector{selectorMarker(i): "marked"})
	}
	return s
}

// readMarkers notes which paths reach w, and takes their markers out again.
func (w *rendered) readMarkers(r componentspec.Rules, reached map[string]bool) {
	for i := range r.Tolerations {
		if slices.ContainsFunc(w.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == tolerationMarker(i) }) {
			w.TolerationPath = &r.Tolerations[i]
			reached[r.Tolerations[i].Path.String()] = true
		}
	}
	for i := range r.Selectors {
		if _, ok := w.Spec.NodeSelector[selectorMarker(i)]; ok {
			w.SelectorPath = &r.Selectors[i]
			reached[r.Selectors[i].Path.String()] = true
		}
	}
	w.Spec.Tolerations = slices.DeleteFunc(slices.Clone(w.Spec.Tolerations), func(t corev1.Toleration) bool {
		return strings.HasPrefix(t.Key, markerPrefix)
	})
}

func render(ctx context.Context, renderer chart.Renderer, s chart.Subject) (workloads []rendered, problems []Problem, err error) {
	docs, err := renderer.Render(ctx, s)
	workloads, problems = read(docs, s)
	return workloads, problems, err
}

func read(docs []*chart.Doc, s chart.Subject) (workloads []rendered, problems []Problem) {
	seen := map[string]int{}
	for _, doc := range docs {
		if doc.IsCRD() {
			continue
		}
		objects, err := doc.Objects()
		if err != nil {
			problems = append(problems, Problem{Message: finding.Messagef("%s", err)})
		}
		for _, o := range objects {
			found, err := workload.Of(o, OperatorOf(s))
			problems = append(problems, problemsIn(doc.Template, o, err)...)
			for _, w := range found {
				seen[doc.Template]++
				w.Component = s.Name
				workloads = append(workloads, rendered{w, fmt.Sprint(doc.Template, seen[doc.Template])})
			}
		}
	}
	return workloads, problems
}
