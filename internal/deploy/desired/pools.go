package desired

import (
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Drivers lists the drivers that the stack's operator acts on. A nil Stack has none.
func (st *Stack) Drivers() []gpuoperator.Driver {
	if st == nil || st.Operator == nil {
		return nil
	}
	return st.Operator.Drivers(st.manifests()...)
}

func (st *Stack) manifests() (manifests []object.Object) {
	for _, c := range st.Components {
		manifests = append(manifests, c.Filled.Manifests...)
	}
	return manifests
}

// WithOperator returns a copy of the stack whose GPU Operator has another chart and, unless tree is nil, other values.
func (st *Stack) WithOperator(chart componentspec.Chart, tree values.Map) *Stack {
	other := *st
	other.Components = slices.Clone(st.Components)
	c := other.Component(st.Operator.Component)
	c.Chart = chart
	if tree != nil {
		c.Values = tree
	}
	other.Operator = new(*st.Operator)
	other.Operator.Version = chart.Version
	other.Operator.Values = c.Values
	return &other
}
