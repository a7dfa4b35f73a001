package wording

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
)

// withoutUndone returns the typed flags without those that added replaces or removes, since in one command they would contradict it,
// or win. It also takes out of added each removal that is then left with nothing to remove.
func (p Printer) withoutUndone(added []finding.Flag) (typed, needed []finding.Flag) {
	for _, flag := range p.Flags {
		isUndone := func(part finding.Flag) bool {
			return slices.ContainsFunc(added, func(other finding.Flag) bool { return replaces(other, part) || removes(other, part) })
		}
		if parts := partsOf(flag); slices.ContainsFunc(parts, isUndone) {
			typed = append(typed, parts...)
		} else {
			typed = append(typed, flag)
		}
	}
	for _, flag := range added {
		isRemoved := func(f finding.Flag) bool { return removes(flag, f) }
		if !p.IsPreview || !slices.ContainsFunc(typed, isRemoved) || slices.ContainsFunc(p.Recorded, isRemoved) {
			needed = append(needed, flag)
		}
		typed = slices.DeleteFunc(typed, func(f finding.Flag) bool { return replaces(flag, f) || isRemoved(f) })
	}
	return typed, needed
}

// partsOf splits a flag that gives several labels or plain values into one flag for each.
func partsOf(f finding.Flag) (parts []finding.Flag) {
	prefix := ""
	switch component, _, _ := values.CutComponent(f.Value); {
	case strings.HasSuffix(f.Name, "node-selector"):
	case (f.Name == "--set" || f.Name == "--set-string") && !strings.ContainsAny(f.Value, `{\`):
		prefix = component + ":"
	default:
		return []finding.Flag{f}
	}
	for part := range strings.SplitSeq(strings.TrimPrefix(f.Value, prefix), ",") {
		parts = append(parts, finding.Flag{Name: f.Name, Value: prefix + strings.TrimSpace(part)})
	}
	return parts
}

// replaces reports whether next repeats f, or gives the same value or pool something else.
func replaces(next, f finding.Flag) bool {
	switch {
	case setsValue(next) && setsValue(f):
		return before(next.Value, "=") == before(f.Value, "=")
	case next.Name == "--driver" && f.Name == "--driver":
		return before(next.Value, ":") == before(f.Value, ":")
	}
	return next == f
}

// removes reports whether removal takes out of a site what f puts in.
func removes(removal, f finding.Flag) bool {
	if removal.Name == "--unset" {
		isAboutValue := strings.HasPrefix(f.Name, "--set") || f.Name == "--allow-secret"
		return isAboutValue && strings.HasPrefix(before(f.Value, "=")+".", removal.Value+".")
	}
	key, isRemoval := strings.CutSuffix(removal.Value, "-")
	return isRemoval && f.Name == removal.Name && strings.HasPrefix(f.Value, key+"=")
}

func setsValue(f finding.Flag) bool {
	return strings.HasPrefix(f.Name, "--set") && f.Name != "--set-secret"
}

func before(text, separator string) string {
	start, _, _ := strings.Cut(text, separator)
	return start
}
