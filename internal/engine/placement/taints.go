package placement

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/pkg/scheduling"
)

const (
	// BlockedOnGPU is a DaemonSet for GPU nodes that cannot run on one.
	BlockedOnGPU finding.Kind = "blocked"
	// Evicts is the same by a NoExecute taint, or by a toleration that runs out.
	Evicts finding.Kind = "evicts"
)

// untoleratedTaint is one taint key, with every value that it has on the nodes.
type untoleratedTaint struct {
	corev1.Taint
	values sets.Set[string]
	// class is whose toleration fixes it, or "" where none would.
	class scheduling.Class
}

// blockedBy records that a lasting taint keeps r off g. fallback is the class for a pod that no path of one class reaches.
func (e *evaluation) blockedBy(taint corev1.Taint, r *row, g *group, fallback scheduling.Class) {
	class := fallback
	if r.TolerationPath != nil && r.TolerationPath.Class != scheduling.AllNodes {
		class = r.TolerationPath.Class
	}
	kind := BlockedOnGPU
	switch {
	case fallback == scheduling.System:
		kind = NoNode
	case taint.Effect == corev1.TaintEffectNoExecute:
		kind = Evicts
	}
	c := e.cause(fmt.Sprint(class, " ", e.tolerationFor(taint)), finding.Finding{Kind: kind, Severity: finding.Error}).affects(r, g)
	c.needsGPU = fallback != scheduling.System
	if c.taint == nil {
		c.taint = &untoleratedTaint{Taint: taint, values: sets.New[string]()}
	}
	c.taint.values.Insert(taint.Value)
	switch {
	case r.TolerationPath == nil:
		c.Fix.Advice = finding.Messagef("no path in the registry reaches %s; aicr recipe lint prints the lines to add", r.Name)
	case r.valuesTolerate(taint):
		c.Fix.Advice = finding.Messagef("the values tolerate this taint already, and have not reached %s; check its release", r.Name)
	default:
		c.taint.class = class
		c.openPathsFor(r, class)
	}
}

// valuesTolerate reports whether the list that the bundle and the site give the workload lets it past taint.
func (r *row) valuesTolerate(taint corev1.Taint) bool {
	list, _ := r.TolerationPath.List(r.component.Tree()) // an unknown list tolerates nothing
	return len(node.Untolerated([]corev1.Taint{taint}, list)) == 0
}

// openPathsFor adds the --dynamic flag without which a site's toleration would not reach r.
func (c *cause) openPathsFor(r *row, class scheduling.Class) {
	prefix := r.component.Name + ":"
	if slices.ContainsFunc(c.Fix.BundleFlags, func(flag finding.Flag) bool { return strings.HasPrefix(flag.Value, prefix) }) {
		return
	}
	// A pod for all nodes takes the site's toleration only if that has somewhere to go.
	destinations := r.component.Scheduling.Destinations(class)
	needed := append(slices.Clone(destinations), r.TolerationPath.Path)
	if slices.ContainsFunc(needed, func(path values.Path) bool { return !values.Covered(r.component.Placeholders, path) }) {
		c.addBundleFlag("--dynamic", prefix+needed[0].String()) // this opens the component's other paths of the class too
	}
}

func (c *cause) finishTaint() {
	taint := c.taint.Taint
	if c.taint.values.Len() > 1 { // one toleration for the key serves every value
		taint.Value = ""
	}
	c.Taint = taint.ToString()
	switch c.Kind {
	case NoNode:
		c.Message = finding.Messagef("no node takes these pods; closest match: %s, but for the taint %s", sets.List(c.nodes), c.Taint)
	case Evicts:
		c.Message = finding.Messagef("the taint %s evicts pods from GPU nodes, and keeps them off", c.Taint)
	default:
		c.Message = finding.Messagef("the taint %s keeps pods off GPU nodes", c.Taint)
	}
	if class := c.taint.class; class != "" {
		c.addInstallFlag(class.TolerationFlag(), c.Taint)
	}
}

// checkExpiry reports each NoExecute taint that r tolerates only for a while, and whether there is one.
func (e *evaluation) checkExpiry(r *row, g *group) bool {
	taints := r.matcher.expiring(g.later)
	for _, taint := range taints {
		f := finding.Errorf(Evicts, "the taint %s is tolerated only for a while, and then evicts", taint.ToString())
		f.Taint = taint.ToString()
		// The first match counts, so the lasting toleration has to come first.
		c := e.cause("expiry "+f.Taint, f).affects(r, g)
		c.needsGPU = r.Daemon
		c.replaceList(r, slices.Insert(r.Spec.TolerationList(), 0, e.tolerationFor(taint)))
	}
	return len(taints) > 0
}

// tolerationFor tolerates every value of the taint's key, or its own value alone where a gate has that key too.
func (e *evaluation) tolerationFor(taint corev1.Taint) scheduling.Toleration {
	t := exists(taint.Key, taint.Effect)
	if e.Stack.Gates.Check(t) != nil {
		t.Operator = corev1.TolerationOpEqual
		t.Value = taint.Value
	}
	return t
}

// replaceList makes the fix a new list at r's path, for what no added toleration can fix.
func (c *cause) replaceList(r *row, list []scheduling.Toleration) {
	if r.TolerationPath == nil {
		c.Fix.Advice = finding.Messagef("no path in the registry reaches %s; look for a value of its chart, or turn %s off", r.Name, r.Component)
		return
	}
	value := values.JSON(componentspec.TolerationValues(list))
	c.addBundleFlag("--set-json", fmt.Sprintf("%s:%s=%s", r.Component, r.TolerationPath.Path, value))
}
