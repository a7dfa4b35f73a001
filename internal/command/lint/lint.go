// Package lint is aicr recipe lint: it proves a registry's paths against the charts.
package lint

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/command/lock"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/scan"
	"aicr.example/aicr/pkg/recipe"
)

// Substituted is a note that lint used something other than what the registry or the lock names.
const Substituted finding.Kind = "substituted"

// Report is the outcome of a lint.
type Report struct {
	// Checked lists each component with its chart version.
	Checked []string `json:"checked"`
	// Paths counts the distinct paths that were proven.
	Paths int `json:"paths"`
	// ImagePaths counts those that were proven to repoint an image.
	ImagePaths int `json:"imagePaths"`
	// PlatformValues counts the platforms' values that were proven to reach a chart's output.
	PlatformValues int `json:"platformValues"`
	// Entries hold, for each component, the lines that its findings add.
	Entries []Entry `json:"entries"`
	finding.Report
}

type outcome struct {
	component recipe.Component
	renderer  chart.Renderer
	findings  []finding.Finding
	err       error
	// platforms are those to prove against this component, and platformValues how many of their values reach its output.
	platforms      []platformValues
	platformValues int
	// proven are the scheduling paths that reach a pod, and provenImagePaths those that repoint an image. Each is COMPONENT:PATH.
	proven, provenImagePaths []string
}

// Scope is what to lint: one recipe, or else each component of the user's registry, or else all that is built in.
type Scope struct {
	Registry    *recipe.Registry
	Recipe      string
	OwnRegistry bool
	// Lock, unless nil, is the recipe's.
	Lock *lock.File

	// only, unless "", is the one component to lint.
	only string
}

// recipes resolves the scope, and notes in out what it has to leave out.
func (s Scope) recipes(out *finding.Report) (recipes []*recipe.Recipe, err error) {
	names := []string{s.Recipe}
	if s.Recipe == "" {
		for _, name := range s.componentNames() {
			if alone, err := s.Registry.Alone(name); err == nil {
				recipes = append(recipes, alone)
			} else {
				out.Add(finding.Errorf(scan.ChartUnavailable, "%s", err).About(name))
			}
		}
		for _, name := range s.Registry.Lacking() {
			out.Add(finding.Notef(Substituted, "the registry lacks %s as a component; the built-in entry fills in", name).About(name))
		}
		names = nil
		if !s.OwnRegistry {
			names = recipe.Builtin()
		}
	}
	for _, name := range names {
		loaded, err := s.Registry.Load(name)
		if err != nil {
			return nil, err
		}
		if s.Lock != nil {
			if stale := s.Lock.Apply(loaded); stale != nil { // a new version is linted before it is locked
				out.Add(finding.Notef(Substituted, "%s", stale))
			}
		}
		recipes = append(recipes, loaded)
	}
	return recipes, nil
}

// Run lints every component in scope. A chart that cannot be had is left out and named.
func Run(ctx context.Context, renderer chart.Renderer, scope Scope) (*Report, error) {
	out := &Report{}
	recipes, err := scope.recipes(&out.Report)
	if err != nil {
		return nil, err
	}
	var outcomes []*outcome
	seen := map[string]bool{}
	for _, r := range recipes {
		var charts []componentspec.Chart
		for _, c := range r.Components {
			charts = append(charts, c.Chart)
		}
		withCRDs := renderer.With(ctx, charts)
		for _, c := range r.Components {
			if key := string(values.JSON([]any{c.Name, c.Chart, c.Values})); !seen[key] && cmp.Or(scope.only, c.Name) == c.Name {
				seen[key] = true
				o := &outcome{component: c, renderer: withCRDs}
				if chartKey := string(values.JSON([]any{c.Name, c.Chart})); !seen[chartKey] {
					seen[chartKey] = true
					o.platforms = scope.platformsOf(c)
				}
				outcomes = append(outcomes, o)
			}
		}
	}
	err = parallel.Limited(ctx, runtime.GOMAXPROCS(0), outcomes, func(ctx context.Context, o *outcome) error {
		o.err = o.lint(ctx)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	proven := sets.New[string]()
	provenImages := sets.New[string]()
	for _, o := range outcomes {
		c := o.component
		switch {
		case errors.Is(o.err, chart.ErrUnavailable):
			out.Add(finding.Errorf(scan.ChartUnavailable, "%s: %s", c.Name, o.err).About(c.Name))
			continue
		case o.err != nil:
			o.findings = append(o.findings, finding.Errorf(scan.BadRender, "%s", o.err).About(c.Name, c.Chart.Name))
		}
		out.Checked = addOnce(out.Checked, c.Name+" "+c.Chart.Version)
		out.PlatformValues += o.platformValues
		out.Add(o.findings...)
		proven.Insert(o.proven...)
		provenImages.Insert(o.provenImagePaths...)
	}
	out.Findings = finding.Distinct(append(out.Findings, scan.Assumption(renderer)...))
	out.Paths = len(proven)
	out.ImagePaths = len(provenImages)
	out.Entries = entries(out.Findings, redact.From(ctx))
	return out, nil
}

func addOnce[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
