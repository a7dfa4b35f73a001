package compat

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
)

// DriverUnfitForComponent is a driver that runs the GPU, and that another component of the stack cannot work with.
const DriverUnfitForComponent finding.Kind = "driver-unfit-for-component"

// companion is what another chart needs of the driver. recipes/nodes/companions.yaml describes the fields.
type companion struct {
	feature
	OldestDriver  string   `json:"oldestDriver"`
	LastBranch    int      `json:"lastBranch"`
	InstanceTypes []string `json:"instanceTypes"`
	Usual         bool     `json:"usual"`
}

// feature is something that a chart does on nodes.
type feature struct {
	Chart        string        `json:"chart"`
	What         string        `json:"what"`
	UnlessOff    []values.Path `json:"unlessOff"`
	NodeSelector values.Path   `json:"nodeSelector"`
	Source       string        `json:"source"`
}

var companions = node.Table[struct {
	Companions []companion `json:"companions"`
}]("companions.yaml")

// checkCompanions reports the first limit that the node's driver breaks.
func (r *review) checkCompanions(t target) {
	c, broken := r.brokenLimit(t)
	if !broken {
		return
	}
	f := finding.Errorf(DriverUnfitForComponent, "%s is too old for %s: the first for it is %s", t.describe(), c.What, c.OldestDriver)
	if c.LastBranch > 0 {
		f = finding.Errorf(DriverUnfitForComponent, "%s is too new for %s: the last branch for it is %d", t.describe(), c.What, c.LastBranch)
	}
	if c.in(r.stack) == nil {
		f.Severity = finding.Warning
	}
	r.add(t, f, r.fixVersion)
}

func (r *review) brokenLimit(t target) (companion, bool) {
	driver := parseVersion(t.driver.Version)
	for _, c := range companions().Companions {
		limits := node.Model{OldestDriver: c.OldestDriver, LastBranch: c.LastBranch}
		if (isTooOld(driver, limits) || isTooNew(driver, limits)) && c.holdsOn(t.Node, r.stack) {
			return c, true
		}
	}
	return companion{}, false
}

// in returns the stack's component with this chart, or nil.
func (f feature) in(stack *desired.Stack) *desired.Component {
	for _, release := range stack.Bundle.Charts() {
		if release.Chart == f.Chart {
			return stack.Component(release.Name)
		}
	}
	return nil
}

func (c companion) holdsOn(n node.Node, stack *desired.Stack) bool {
	isType := func(pattern string) bool {
		matches, _ := path.Match(pattern, n.Labels[corev1.LabelInstanceTypeStable])
		return matches
	}
	if len(c.InstanceTypes) > 0 && !slices.ContainsFunc(c.InstanceTypes, isType) {
		return false
	}
	return c.runsOn(n, stack) || c.Usual && c.in(stack) == nil
}

func (f feature) runsOn(n node.Node, stack *desired.Stack) bool {
	component := f.in(stack)
	if component == nil {
		return false
	}
	if len(f.NodeSelector) > 0 {
		for key, want := range values.At[values.Map](component.Values, f.NodeSelector...) {
			if have, labelled := n.Labels[key]; have != want && (labelled || n.HasRunADriver() || !isDiscoveredLater(key)) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(f.UnlessOff, func(p values.Path) bool { return !values.Flag(component.Values, p, true) })
}

// isDiscoveredLater reports whether NFD or the operator writes the label, so that a new node may have yet to get it.
func isDiscoveredLater(key string) bool {
	return strings.HasPrefix(key, "nvidia.com/") || strings.HasPrefix(key, node.NFDPrefix)
}
