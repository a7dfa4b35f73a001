package change

import (
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// RestartedOperands names the DaemonSets, other than the driver's, whose pods a change of the policy's spec replaces.
func RestartedOperands(operator gpuoperator.Operator, before, after values.Map) (names []string) {
	changed := slices.DeleteFunc(slices.Concat(values.Leaves(before), values.Leaves(after)), func(leaf values.Path) bool {
		was, _ := values.Get(before, leaf)
		now, _ := values.Get(after, leaf)
		return values.Equal(was, now) || values.Covered(podTable().NoPod, leaf)
	})
	for _, operand := range operator.Operands(after) {
		reads := slices.Concat([]values.Path{{operand.Section}}, podTable().Operands["all"], podTable().Operands[operand.Label])
		readsAChange := slices.ContainsFunc(changed, func(leaf values.Path) bool { return values.Covered(reads, leaf) })
		if readsAChange && operand.DaemonSet != gpuoperator.DriverDaemonSet {
			names = append(names, "DaemonSet/"+operand.DaemonSet)
		}
	}
	return names
}
