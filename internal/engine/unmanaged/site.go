package unmanaged

import (
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

// NotReproduced is something of a running release that the imported site lacks.
const NotReproduced finding.Kind = "not-reproduced"

// Imported is the site that reproduces the running releases on a bundle, and where it falls short.
type Imported struct {
	Site site.Site
	// Found are the components that run, and Absent those with a chart that do not.
	Found, Absent []string
	// Closed are the paths that the bundle has to open, and Secrets the values that the site leaves out, as COMPONENT:PATH.
	Closed, Secrets []string
	// Stack is the bundle filled with Site, or nil where that cannot be.
	Stack *desired.Stack
	// Gaps are what no site can reproduce.
	Gaps []finding.Finding
}

// match is a component, and the release that runs in its place.
type match struct {
	bundle.Component
	release *RunningRelease
	// bundled are the component's values with no site, and running the release's.
	bundled, running values.Map
}

// importer is one run of Import.
type importer struct {
	Imported
	gates scheduling.Gates
}

// Import works out the site for b.
func (inv *Inventory) Import(b *bundle.Bundle) (*Imported, error) {
	im := &importer{gates: slices.Clone(b.Gates)}
	im.Site.Values = map[string]map[string]any{}
	var matches []match
	for _, c := range b.Components {
		r := inv.Find(c)
		if r == nil {
			if c.HasChart() && c.Optional {
				im.Site.Disabled = append(im.Site.Disabled, c.Name)
			} else if c.HasChart() {
				im.Absent = append(im.Absent, c.Name)
			}
			continue
		}
		m, err := newMatch(b, c, r)
		if err != nil {
			return nil, err
		}
		gates, _ := c.Scheduling.Gates(c.Name, m.running) // the last step reports one that cannot be read
		im.gates = append(im.gates, gates...)
		im.Found = append(im.Found, c.Name)
		if r.Name != c.Name {
			im.Site = siteedit.WithReleaseNames(im.Site, map[string]string{c.Name: r.Name})
		}
		matches = append(matches, m)
	}
	for _, m := range matches {
		for _, difference := range m.release.Differences(m.Component) {
			im.addGap(m, "%s", difference)
		}
		if m.release.LostItsManager() {
			const format = "%s: its HelmRelease is gone, so a value from a Secret is known only by its look, or by a Secret in %s that " +
				"still holds it; read the site before you share it"
			im.Gaps = append(im.Gaps, finding.Warningf(NotReproduced, format, m.Name, m.release.SecretNamespaces()).About(m.Name))
		}
		im.addValues(m)
	}
	im.addTolerations(matches)
	im.fillBundle(b)
	return &im.Imported, nil
}

func newMatch(b *bundle.Bundle, c bundle.Component, r *RunningRelease) (m match, err error) {
	m = match{Component: c, release: r}
	objects, err := bundlefiles.Read(b, c)
	if err != nil {
		return m, err
	}
	objects.Manifests = nil
	if m.bundled, err = objects.Tree(); err != nil {
		return m, err
	}
	m.running = r.ValuesBeside(c, m.bundled)
	// A default that the release repeats is not worth a new bundle. Where the path is open it stays, as it may be meant as a pin.
	for _, leaf := range values.Leaves(r.Values) {
		if value, _ := values.Get(r.Values, leaf); values.Covered(c.Placeholders, leaf) {
			values.Set(m.running, leaf, value)
		}
	}
	return m, nil
}

func (im *importer) addGap(m match, format string, args ...any) {
	im.Gaps = append(im.Gaps, finding.Errorf(NotReproduced, "%s: %s", m.Name, finding.Messagef(format, args...)).About(m.Name))
}

// open notes that the site needs a placeholder for path.
func (im *importer) open(m match, path values.Path) {
	if values.Covered(m.Placeholders, path) {
		return
	}
	path = reachable(m.bundled, path)
	for _, selector := range m.Scheduling.Selectors {
		if selector.Path.Covers(path) {
			path = selector.Path
		}
	}
	if name := m.Name + ":" + path.String(); !slices.Contains(im.Closed, name) {
		im.Closed = append(im.Closed, name)
	}
}

// addValues takes all but the registered tolerations.
func (im *importer) addValues(m match) {
	tree := values.Map{}
	secrets := m.release.SecretPaths()
	for _, leaf := range values.Leaves(m.running) {
		value, _ := values.Get(m.running, leaf)
		bundled, isBundled := values.Get(m.bundled, leaf)
		t, nearTolerations := m.Scheduling.TolerationAt(leaf)
		if _, isEmptyMap := value.(values.Map); isEmptyMap || isBundled && values.Equal(value, bundled) || t.Path.Equal(leaf) {
			continue
		}
		tried := values.DeepCopy(m.bundled)
		values.Set(tried, leaf, value)
		switch err := m.Scheduling.Guard(m.Name, tried, im.gates); {
		case nearTolerations:
			im.addGap(m, "%s is left out, as it would replace the tolerations at %s", leaf, t.Path)
		case values.Covered(secrets, leaf), isHiddenInReports(leaf, value), redact.HasStandIn(value):
			im.Secrets = append(im.Secrets, m.Name+":"+leaf.String())
			im.open(m, leaf)
		case err != nil:
			im.addGap(m, "%s is left out, as aicr refuses it: %s", leaf, hint.Cause(err))
		default:
			values.Set(tree, leaf, value)
			im.open(m, leaf)
		}
	}
	if len(tree) > 0 {
		im.Site.Values[m.Name] = tree
	}
	for _, leaf := range values.Leaves(m.bundled) {
		if _, isTolerations := m.Scheduling.TolerationAt(leaf); !isTolerations && isUnset(m.running, leaf) {
			im.addGap(m, "the bundle sets %s, which the release does not; a site cannot take a value away, so remove it from the recipe", leaf)
		}
	}
}

// fillBundle fills the bundle as install will, which it can once nothing is left to open.
func (im *importer) fillBundle(b *bundle.Bundle) {
	if len(im.Closed) > 0 {
		return
	}
	stack, err := desired.New(b, im.Site, "")
	if err != nil {
		im.Gaps = append(im.Gaps, finding.Errorf(NotReproduced, "install would refuse this site: %s", err))
		return
	}
	im.Stack = stack
}
