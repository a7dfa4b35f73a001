package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/engine/finding"
)

// cause is a finding that still gathers workloads and nodes.
type cause struct {
	finding.Finding
	workloads, indirect, nodes sets.Set[string]
	// taint is set where the cause is a taint that workloads do not tolerate.
	taint *untoleratedTaint
	// needsGPU says that it is no problem on a node without a GPU, and isGuess that its nodes may have none.
	needsGPU, isGuess bool
}

type causeKey struct {
	kind finding.Kind
	id   string
}

// cause returns the cause with this id among those of f's kind. The first call starts it from f.
func (e *evaluation) cause(id string, f finding.Finding) *cause {
	key := causeKey{f.Kind, id}
	if e.byKey[key] == nil {
		e.byKey[key] = &cause{Finding: f, workloads: sets.New[string](), indirect: sets.New[string](), nodes: sets.New(f.Nodes...)}
		e.causes = append(e.causes, e.byKey[key])
	}
	return e.byKey[key]
}

// gpuCause is cause for a problem that only a node with a GPU has.
func (e *evaluation) gpuCause(id string, f finding.Finding) *cause {
	c := e.cause(id, f)
	c.needsGPU = true
	return c
}

// report adds a finding that is complete as it is.
func (e *evaluation) report(f finding.Finding) { e.causes = append(e.causes, &cause{Finding: f}) }

// affects adds a workload and a group of nodes. Either may be nil.
func (c *cause) affects(r *row, g *group) *cause {
	if r != nil {
		c.workloads.Insert(r.Name)
	}
	if g != nil && !c.nodes.Has(g.names[0]) {
		c.nodes.Insert(g.names...)
	}
	return c
}

func (c *cause) addInstallFlag(name, value string) {
	c.Fix.Install = true
	c.Fix.InstallFlags = addFlag(c.Fix.InstallFlags, name, value)
}

func (c *cause) addBundleFlag(name, value string) {
	c.Fix.BundleFlags = addFlag(c.Fix.BundleFlags, name, value)
}

func addFlag(flags []finding.Flag, name, value string) []finding.Flag {
	flag := finding.Flag{Name: name, Value: value}
	if slices.Contains(flags, flag) {
		return flags
	}
	return append(flags, flag)
}

func (e *evaluation) findings() (findings []finding.Finding) {
	for _, c := range e.causes {
		if c.taint != nil {
			c.finishTaint()
		}
		if c.isGuess {
			c.Severity = finding.Warning
			c.Fix = finding.Advise("this holds if the nodes have a GPU; aicr check --gpu-nodes SELECTOR settles that, and gives the fix")
		}
		if c.nodes != nil {
			c.Workloads = sets.List(c.workloads)
			c.Indirect = sets.List(c.indirect)
			c.Nodes = sets.List(c.nodes)
		}
		findings = append(findings, c.Finding)
	}
	return findings
}
