package placement

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// Outcome is what becomes of a workload's pod on a group of nodes.
type Outcome string

const (
	// Lands says that the pod can be scheduled there.
	Lands Outcome = "lands"
	// NotSelected says that its selector or affinity does not ask for these nodes.
	NotSelected Outcome = "not-selected"
	// Blocked is by a lasting taint.
	Blocked Outcome = "blocked"
	// Waiting is for a gate, a transient taint or a paused driver upgrade.
	Waiting Outcome = "waiting"
	// Needs is an operand that could be scheduled, if something else were.
	Needs Outcome = "needs"
)

// Matrix is every workload on every group of nodes.
type Matrix struct {
	Groups    []Group `json:"groups"`
	Workloads []Row   `json:"workloads"`
}

// Group is one column: nodes with the same outcome.
type Group struct {
	Name     string   `json:"name"`
	Nodes    []string `json:"nodes"`
	GPU      bool     `json:"gpu"`
	Excluded bool     `json:"excluded"`
	// Taints are those of any of the nodes.
	Taints []string `json:"taints"`
	// Labels are those that all the nodes have, that a selector asks about, and that set them apart from another column.
	Labels []string `json:"labels"`
}

// Row is one workload.
type Row struct {
	Component string           `json:"component"`
	Name      string           `json:"name"`
	Class     scheduling.Class `json:"class,omitempty"`
	Hook      string           `json:"hook,omitempty"`
	// Cells has one entry for each group, in order.
	Cells []Cell `json:"cells"`
}

// Cell is one workload on one group.
type Cell struct {
	State Outcome `json:"state"`
	// Fault says that a finding is about this cell.
	Fault bool `json:"fault"`
}

// Held are nodes that a gate or a transient taint keeps pods off for now.
const Held finding.Kind = "waiting"

// matrix merges the groups that came out alike into columns.
func (e *evaluation) matrix() (m Matrix) {
	for _, r := range e.rows {
		m.Workloads = append(m.Workloads, Row{Component: r.Component, Name: r.Name, Class: r.Class(), Hook: r.Hook})
	}
	columns := map[string]int{}
	var members [][]*group
	for i, g := range e.groups {
		key := fmt.Append(nil, g.now.HasGPU, g.excluded)
		for _, r := range e.rows {
			key = fmt.Append(key, r.cells[i].Cell)
		}
		at, known := columns[string(key)]
		if !known {
			at = len(m.Groups)
			columns[string(key)] = at
			m.Groups = append(m.Groups, Group{Name: fmt.Sprint("G", at+1), GPU: g.now.HasGPU, Excluded: g.excluded})
			members = append(members, nil)
			for j, r := range e.rows {
				m.Workloads[j].Cells = append(m.Workloads[j].Cells, r.cells[i].Cell)
			}
		}
		m.Groups[at].Nodes = append(m.Groups[at].Nodes, g.names...)
		for _, taint := range g.now.Taints {
			m.Groups[at].Taints = append(m.Groups[at].Taints, spell(taint))
		}
		members[at] = append(members[at], g)
	}
	for at, column := range m.Groups {
		slices.Sort(column.Taints)
		m.Groups[at].Taints = slices.Compact(column.Taints)
	}
	e.addTellingLabels(m.Groups, members)
	return m
}

// addTellingLabels gives each column the labels in which it differs from another of the same sort. It goes by the nodes as they are,
// and leaves out what the operator writes by default.
func (e *evaluation) addTellingLabels(columns []Group, members [][]*group) {
	keys, _ := e.decidingLabels()
	for _, key := range keys {
		for at, column := range columns {
			value, has := members[at][0].now.Labels[key]
			differs := func(g *group) bool { other, hasOther := g.now.Labels[key]; return other != value || hasOther != has }
			isDefault := value == "true" && (strings.HasPrefix(key, gpuoperator.DeployPrefix) || key == gpuoperator.PresentLabel ||
				slices.Contains(gpuoperator.DiscoveredLabels, key))
			if !has || isDefault || slices.ContainsFunc(members[at], differs) {
				continue
			}
			for other := range columns {
				if columns[other].GPU == column.GPU && slices.ContainsFunc(members[other], differs) {
					columns[at].Labels = append(columns[at].Labels, key+"="+value)
					break
				}
			}
		}
	}
}

// spell leaves out a transient taint's value, where autoscalers put the time.
func spell(taint corev1.Taint) string {
	if node.IsTransient(taint) {
		taint.Value = ""
	}
	return taint.ToString()
}

func (e *evaluation) holds() (notes []finding.Finding) {
	for _, g := range e.groups {
		for _, taint := range g.now.Taints {
			format := "%s: %s: a transient taint, which no fix tolerates"
			if !node.IsTransient(taint) {
				if !e.Stack.Gates.Has(taint) || e.Stack.IsStrandedGate(taint) {
					continue
				}
				format = "%s: %s: gated until hardened"
			}
			i := slices.IndexFunc(notes, func(f finding.Finding) bool { return f.Taint == spell(taint) })
			if i < 0 {
				i = len(notes)
				notes = append(notes, finding.Finding{Kind: Held, Severity: finding.Note, Taint: spell(taint)})
			}
			notes[i].Nodes = append(notes[i].Nodes, g.names...)
			notes[i].Message = finding.Messagef(format, notes[i].Nodes, notes[i].Taint)
		}
	}
	return notes
}
