package stack

import (
	"cmp"
	"fmt"
	"slices"

	"aicr.example/aicr/internal/gpu"
	"aicr.example/aicr/internal/report"
	"aicr.example/aicr/internal/rules"
	"aicr.example/aicr/internal/secret"
	"aicr.example/aicr/internal/values"
	"aicr.example/aicr/pkg/scheduling"
)

// Change is one difference in a component's values.
type Change struct {
	Component string `json:"component"`
	Path      string `json:"path"`
	Change    string `json:"change"`

	path values.Path
}

// ChangesFrom compares the component's values and manifests with an earlier tree. It shows no secret.
func (c Component) ChangesFrom(before values.Map) []Change {
	var out []Change
	add := func(path values.Path, change string) { out = append(out, Change{c.Name, path.String(), change, path}) }
	before, after := values.Merge(before), values.Merge(c.Tree())
	for _, t := range c.Scheduling.Tolerations {
		// An unreadable list in the cluster is about to be replaced, and shows as empty.
		was, _ := t.List(before)
		now, _ := t.List(after)
		for _, change := range ListChanges(was, now) {
			add(t.Path, change)
		}
		values.Delete(before, t.Path)
		values.Delete(after, t.Path)
	}
	leaves := slices.Concat(values.Leaves(before), values.Leaves(after))
	slices.SortFunc(leaves, slices.Compare)
	for _, leaf := range slices.CompactFunc(leaves, values.Path.Equal) {
		was, had := values.Get(before, leaf)
		now, has := values.Get(after, leaf)
		show := func(v any) string {
			if text := string(values.JSON(secret.Mask(leaf, v))); len(text) <= 60 {
				return text
			}
			return "(a long value)"
		}
		switch {
		case had == has && values.Equal(was, now):
		case !had:
			add(leaf, "+ "+show(now))
		case !has:
			add(leaf, "- "+show(was))
		default:
			add(leaf, show(was)+" → "+show(now))
		}
	}
	return out
}

// ListChanges words the difference between two toleration lists.
func ListChanges(before, after []scheduling.Toleration) (out []string) {
	for _, t := range scheduling.Additions(before, after) {
		out = append(out, "+ "+t.String())
	}
	for _, t := range scheduling.Additions(after, before) {
		out = append(out, "- "+t.String())
	}
	if len(out) == 0 && fmt.Sprint(before) != fmt.Sprint(after) {
		return []string{"reordered"}
	}
	return out
}

// DriverRestart is what a change does to the driver pods.
type DriverRestart struct {
	// Cause is "" where they keep running.
	Cause string
	// Evicts says that the restart goes through the upgrade flow, which evicts GPU workloads.
	Evicts bool
}

// DriverRestartFrom compares the GPU Operator with the chart and values that it had.
func (st *Stack) DriverRestartFrom(chart rules.Chart, before values.Map) DriverRestart {
	operator := st.Operator
	if operator == nil || !(gpu.Operator{Values: before}).ManagesDriver() {
		return DriverRestart{}
	}
	if chart.Version != operator.Version {
		return DriverRestart{fmt.Sprintf("the GPU Operator goes from %s to %s", cmp.Or(chart.Version, "another version"), operator.Version), true}
	}
	var restart DriverRestart
	c := st.Component(operator.Component)
	// Flux adds the digest to the version of a chart from a registry, and the chart puts its version on the operands' pods.
	if chart.Repository != c.Chart.Repository && (chart.IsOCI() || c.Chart.IsOCI()) {
		restart = DriverRestart{"the chart now comes from " + c.Chart.Repository, operator.RestartEvicts()}
	}
	for _, change := range c.ChangesFrom(before) {
		switch path := change.path; {
		case path[0] == "driver" && !(values.Path{"driver", "upgradePolicy"}).Covers(path), path[0] == "gds", path[0] == "gdrcopy", path[0] == "hostPaths":
			return DriverRestart{change.Path + " changes", true}
		case path[0] == "daemonsets" && len(path) > 1 && path[1] != "updateStrategy" && path[1] != "rollingUpdate":
			restart = DriverRestart{change.Path + " changes", operator.RestartEvicts()}
		}
	}
	return restart
}

// Sentence says what follows, for the given nodes, like "12 GPU nodes".
func (r DriverRestart) Sentence(nodes string) string {
	if r.Evicts {
		return fmt.Sprintf("this restarts the driver pod on %s and evicts their GPU workloads, as %s", nodes, r.Cause)
	}
	return fmt.Sprintf("this restarts the driver pod on %s, as %s", nodes, r.Cause)
}

// ReinstallFrom says why Flux would uninstall a release that had this chart and namespace, or "".
func (c Component) ReinstallFrom(chart, namespace string) string {
	switch {
	case chart != c.Chart.Name:
		return fmt.Sprintf("its chart changes from %s to %s", chart, c.Chart.Name)
	case namespace != c.Namespace:
		return fmt.Sprintf("its namespace changes from %s to %s", namespace, c.Namespace)
	}
	return ""
}

// UninstallSentence words what ReinstallFrom found.
func UninstallSentence(component, reason string) string {
	return fmt.Sprintf("this uninstalls %s and installs it afresh, as %s", component, reason)
}

// DescribeChanges adds one line for each change to doc.
func DescribeChanges(doc *report.Doc, changes []Change) {
	rows := make([][]string, len(changes))
	for i, c := range changes {
		rows[i] = []string{c.Component, c.Path, c.Change}
	}
	doc.Table(nil, rows)
}
