package change

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
)

// ErrCannotWork refuses a change to values that the operator rejects, or that leave a pod waiting for ever.
var ErrCannotWork = errors.New("the GPU Operator cannot work with these values")

// missingObjects finds what a stack's values name and the cluster lacks.
func (c *comparison) missingObjects(stack *desired.Stack) []finding.Finding {
	if c.Objects == nil {
		return nil
	}
	return compat.CheckNeeds(stack, compat.NeedsOfValues(stack), c.Objects, false)
}

// refuseUnworkable refuses those of the findings that are new. A fault that runs already may stay, so that its stack can still be changed.
func (c *comparison) refuseUnworkable(found []finding.Finding) error {
	isUnworkable := finding.OfKind(compat.UnworkableValue, compat.UnworkableSharing, compat.MissingObject)
	faults := finding.Select(finding.Select(found, isUnworkable), finding.IsError)
	if before := c.Before.Stack; before != nil && len(faults) > 0 {
		earlier := slices.Concat(compat.Check(compat.Input{Stack: before, Nodes: c.Nodes, ConfigMaps: c.ConfigMaps}), c.missingObjects(before))
		faults = slices.DeleteFunc(faults, func(f finding.Finding) bool {
			return slices.ContainsFunc(earlier, func(old finding.Finding) bool {
				return old.Message.String() == f.Message.String() && sets.New(old.Nodes...).HasAll(f.Nodes...)
			})
		})
	}
	if len(faults) == 0 {
		return nil
	}
	return &finding.ExplainedError{Err: ErrCannotWork, Findings: faults, Refused: true}
}
