package change

import (
	"errors"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
)

// unclearSwitches returns the driver's switches that st sets to something other than true or false, and that other does not set
// the same. The chart reads the text "false" as on in one place and as off in another, and a null as off whatever the default.
func unclearSwitches(st, other *desired.Stack) (paths []values.Path) {
	for _, path := range podTable().Switches {
		value, set := operatorValue(st, path)
		otherValue, otherSet := operatorValue(other, path)
		if _, isBool := value.(bool); set && !isBool && (!otherSet || !values.Equal(value, otherValue)) {
			paths = append(paths, path)
		}
	}
	return paths
}

func operatorValue(st *desired.Stack, path values.Path) (value any, set bool) {
	if st == nil || st.Operator == nil {
		return nil, false
	}
	return values.Get(st.Operator.Values, path)
}

// checkSwitchesAreClear refuses a new unclear switch. One that runs already may stay, so that its stack can still be changed.
func (c *comparison) checkSwitchesAreClear() (err error) {
	for _, path := range unclearSwitches(c.After, c.Before.Stack) {
		const format = "%s:%s is neither true nor false, so aicr cannot tell what the chart does to the drivers"
		err = errors.Join(err, hint.Errorf(format, c.After.Operator.Component, path).
			WithHint("write true or false without quotes where the recipe or the site sets it, and give it with --set, not --set-string"))
	}
	return err
}

// askOfUnclearSwitches is for a change to one that runs.
func (c *comparison) askOfUnclearSwitches() (findings []finding.Finding) {
	for _, path := range unclearSwitches(c.Before.Stack, c.After) {
		f := finding.Warningf(UnknownEffect, "%s was neither true nor false, so changing it may restart or remove the drivers", path)
		findings = append(findings, f.About(c.Before.Stack.Operator.Component, path.String()).Asking())
	}
	return findings
}
