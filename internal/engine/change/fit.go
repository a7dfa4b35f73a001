package change

import (
	"errors"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Fit returns what compat needs to hold the new stack against the nodes.
func (in Input) Fit() compat.Input {
	fit := compat.Input{Stack: in.After, Nodes: in.Nodes, KubeVersion: in.KubeVersion, Before: in.Before.Stack, Images: in.Images}
	fit.ConfigMaps = in.ConfigMaps
	if fit.Before != nil && fit.Before.Operator != nil {
		fit.InstalledOperator = fit.Before.Operator.Version
	}
	return fit
}

// checkImages refuses a change that has a node pull a driver image which does not exist.
func (c *comparison) checkImages() error {
	missing := compat.MissingImages(c.Fit())
	if len(missing) == 0 {
		return nil
	}
	return &finding.ExplainedError{Err: errors.New("a driver image does not exist"), Findings: missing, Refused: true}
}

// checkFit holds the new stack against the nodes. It sets apart, as broken, the faults that are new on a node whose driver works.
func (c *comparison) checkFit() (broken, unsuited []finding.Finding) {
	unchecked, found := finding.Split(compat.Check(c.Fit()), finding.OfKind(compat.NotChecked))
	faults, unsuited := finding.Split(found, compat.IsDriverFault)

	var earlier map[string][]finding.Finding
	if len(faults) > 0 {
		earlier = c.workingDrivers()
	}
	for _, f := range faults {
		var losing, others []string
		for _, name := range f.Nodes {
			had, works := earlier[name]
			if works && !slices.ContainsFunc(had, func(old finding.Finding) bool { return old.Kind == f.Kind && old.Severity == f.Severity }) {
				losing = append(losing, name)
			} else {
				others = append(others, name)
			}
		}
		if len(losing) > 0 {
			broken = append(broken, breaksDriver(f.OnNodes(losing)))
		}
		if len(others) > 0 {
			unsuited = append(unsuited, f.OnNodes(others))
		}
	}

	switch {
	case !c.changesOperator(): // what could not be checked stays as it is
	case c.NodesUnknown:
		const text = "whether the GPU Operator and its driver suit the nodes was not checked: name them with --nodes FILE"
		unsuited = append(unsuited, finding.Notef(compat.NotChecked, text))
	case len(c.nodes) == 0 && !c.Before.Live:
		unsuited = append(unsuited, finding.Notef(compat.NotChecked, "none of the nodes shows a GPU, so no effect on a driver was found"))
	default:
		unsuited = append(unsuited, unchecked...)
	}
	return broken, unsuited
}

// workingDrivers returns the nodes whose driver works, each with the faults that it has all the same. A driver counts as working where
// GFD has seen the GPU, or where the operator has labelled the node and no error is known.
func (c *comparison) workingDrivers() map[string][]finding.Finding {
	if c.Before.Stack == nil {
		return nil
	}
	faults := map[string][]finding.Finding{}
	for _, f := range finding.Select(compat.Check(compat.Input{Stack: c.Before.Stack, Nodes: c.Nodes}), compat.IsDriverFault) {
		for _, name := range f.Nodes {
			faults[name] = append(faults[name], f)
		}
	}
	working := map[string][]finding.Finding{}
	for _, n := range c.nodes {
		if _, has := c.was[n.Name].Driver(); has && hasWorked(n, faults[n.Name]) {
			working[n.Name] = faults[n.Name]
		}
	}
	return working
}

func hasWorked(n node.Node, faults []finding.Finding) bool {
	return n.HasRunADriver() || n.Labels[gpuoperator.PresentLabel] == "true" && !slices.ContainsFunc(faults, finding.IsError)
}

func breaksDriver(fault finding.Finding) finding.Finding {
	verb := "takes"
	if !finding.IsError(fault) || fault.Kind == compat.MixedSystems {
		verb = "may take"
	}
	fault.Kind = BreaksDriver
	fault.Message = finding.Messagef("this %s a working driver from %s: %s", verb, fault.Nodes, fault.Message)
	return fault.Asking()
}

func (c *comparison) changesOperator() bool {
	before, after := c.Before.Stack, c.After.Operator
	if after == nil {
		return false
	}
	return before == nil || before.Operator == nil || before.Operator.Version != after.Version ||
		!values.Equal(before.Operator.Values, after.Values)
}
