package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/scan"
	"aicr.example/aicr/pkg/recipe"
)

// NewerChart is a chart of which a later version has come out.
const NewerChart finding.Kind = "newer-chart"

// Outdated is the report of recipe outdated.
type Outdated struct {
	Charts []Update `json:"charts"`
	finding.Report
}

// Update is one chart, and what has come out since its version.
type Update struct {
	Component string `json:"component"`
	Version   string `json:"version"`
	// Newer are in order, the newest last.
	Newer []string `json:"newer"`
	// PathsHold says that lint finds nothing at the newest version.
	PathsHold bool `json:"pathsHold"`

	findings []finding.Finding
}

// FindOutdated asks each chart's repository for newer versions, and lints the component at the newest.
func FindOutdated(ctx context.Context, renderer chart.Renderer, scope Scope) (*Outdated, error) {
	var leftOut finding.Report
	recipes, err := scope.recipes(&leftOut)
	if err != nil {
		return nil, err
	}
	var components []recipe.Component
	for _, r := range recipes {
		for _, c := range r.Components {
			if c.Chart.Name != "" && !slices.ContainsFunc(components, func(other recipe.Component) bool { return other.Name == c.Name }) {
				components = append(components, c)
			}
		}
	}
	out := &Outdated{}
	out.Charts, err = parallel.Map(ctx, 4, components, func(ctx context.Context, c recipe.Component) (Update, error) {
		u := Update{Component: c.Name, Version: c.Chart.Version}
		if err := u.find(ctx, renderer, scope, c.Chart.Unlocked()); err != nil {
			u.findings = append(u.findings, finding.Errorf(scan.ChartUnavailable, "%s: %s", c.Name, hint.Cause(err)).About(c.Name))
		}
		return u, ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	for _, u := range out.Charts {
		out.Add(u.findings...)
	}
	unresolved := finding.Select(leftOut.Findings, finding.IsError)
	for _, f := range unresolved {
		out.Add(f.As(finding.Note))
	}
	if renderer.Finder.Offline {
		out.Add(finding.Notef(Substituted, "offline, only the versions in the chart folder count"))
	}
	return out, nil
}

func (u *Update) find(ctx context.Context, renderer chart.Renderer, scope Scope, ref componentspec.Chart) error {
	published, err := renderer.Finder.Published(ctx, ref)
	if err != nil {
		return err
	}
	if len(published) == 0 {
		return fmt.Errorf("no version of %s was found; if offline, put its charts in --chart-dir", ref.Name)
	}
	u.Newer = newerThan(ref.Version, published)
	if len(u.Newer) == 0 {
		return nil
	}
	newest := u.Newer[len(u.Newer)-1]
	u.findings = append(u.findings, finding.Errorf(NewerChart, "%s: %s is newer than %s", u.Component, newest, u.Version).About(u.Component))
	scope.Registry = scope.Registry.WithVersions(map[string]string{u.Component: newest})
	scope.only = u.Component
	scope.Lock = nil
	linted, err := Run(ctx, renderer, scope)
	if err != nil {
		return err
	}
	u.PathsHold = true
	for _, f := range linted.Findings {
		if f.Component == u.Component && f.Severity != finding.Note {
			f.Message = finding.Messagef("%s %s: %s", u.Component, newest, f.Message)
			if len(f.Subjects) > 0 {
				f.Fix.Advice = finding.Messagef("with that version in the recipe, aicr recipe lint prints the lines for %s", f.Subjects)
			}
			u.findings = append(u.findings, f)
			u.PathsHold = false
		}
	}
	return nil
}

// newerThan leaves out pre-releases, unless current is one.
func newerThan(current string, published []string) (newer []string) {
	parse := func(version string) *semver.Version {
		parsed, _ := semver.StrictNewVersion(strings.TrimPrefix(version, "v")) // nil for any other tag
		return parsed
	}
	now := parse(current)
	for _, version := range published {
		if v := parse(version); v != nil && v.GreaterThan(now) && (v.Prerelease() == "" || now.Prerelease() != "") {
			newer = append(newer, version)
		}
	}
	slices.SortStableFunc(newer, func(a, b string) int { return parse(a).Compare(parse(b)) })
	return slices.CompactFunc(newer, func(a, b string) bool { return parse(a).Equal(parse(b)) })
}

// Describe lays the report out.
func (o *Outdated) Describe(doc *report.Doc) {
	var rows [][]string
	for _, u := range o.Charts {
		newestFirst := slices.Clone(u.Newer)
		slices.Reverse(newestFirst)
		newer := report.Some(newestFirst, 3)
		switch {
		case slices.ContainsFunc(u.findings, finding.OfKind(scan.ChartUnavailable)):
			rows = append(rows, []string{u.Component, u.Version, cmp.Or(newer, "not known"), "not checked"})
		case len(u.Newer) == 0:
			rows = append(rows, []string{u.Component, u.Version, "none", "-"})
		case u.PathsHold:
			rows = append(rows, []string{u.Component, u.Version, newer, "hold"})
		default:
			rows = append(rows, []string{u.Component, u.Version, newer, "do not hold"})
		}
	}
	doc.Table([]string{"component", "version", "newer", "paths at the newest"}, rows)
}
