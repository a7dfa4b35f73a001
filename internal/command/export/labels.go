package export

import (
	"slices"

	"aicr.example/aicr/internal/base/report"
)

// needsLabels reports whether aicr label has something to set, or may have something to undo.
func (s state) needsLabels() bool { return s.Labelled || len(s.Clients) > 0 }

// bundleFlag names the bundle for aicr label, where the folder does not hold it.
func (e *export) bundleFlag() []string {
	if e.record != nil {
		return nil
	}
	return []string{"--bundle", e.Bundle.Reference}
}

// askForLabels tells the user when to run aicr label. controller is what applies the commit.
func (e *export) askForLabels(controller string) {
	if !e.state.needsLabels() {
		return
	}
	when := "before " + controller + " applies the commit, and again when nodes join"
	if e.stack.Site.Enforce {
		when = "once the commit is applied"
	} else if e.state.PolicyVersion != "" { // which keeps its labels in force until it is pruned
		when = "before and after " + controller + " applies the commit, and again when nodes join"
	}
	command := slices.Concat([]string{"aicr", "label", e.Dir}, e.bundleFlag(), e.clusterFlags())
	e.next = append(e.next, when+", set what Git cannot: "+report.Command(command...))
}
