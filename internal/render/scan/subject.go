package scan

import (
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/render/chart"
)

// Subject returns a filled component as the renderer takes it.
func Subject(c desired.Component) chart.Subject {
	return chart.Subject{
		Name: c.Name, ReleaseName: c.ReleaseName, Namespace: c.Namespace, Chart: c.Chart, Tree: c.Tree(), Manifests: c.Filled.Keys(),
	}
}

// Charts lists a stack's charts.
func Charts(st *desired.Stack) (charts []componentspec.Chart) {
	for _, c := range st.Components {
		charts = append(charts, c.Chart)
	}
	return charts
}

// OperatorOf returns the GPU Operator if that is what s is, and otherwise nil.
func OperatorOf(s chart.Subject) *gpuoperator.Operator {
	if !gpuoperator.IsOperator(s.Name, s.Chart.Name) {
		return nil
	}
	return &gpuoperator.Operator{Component: s.Name, Namespace: s.Namespace, Version: s.Chart.Version, Values: s.Tree}
}
