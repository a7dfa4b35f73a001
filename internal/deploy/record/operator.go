package record

import (
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/bundle"
)

// Operator returns the recorded bundle's GPU Operator.
func (r Record) Operator() (operator bundle.Component, found bool) {
	if !r.Exists() {
		return operator, false
	}
	for _, c := range r.Content.Components {
		if gpuoperator.IsOperator(c.Name, c.Chart.Name) {
			return c, true
		}
	}
	return operator, false
}
