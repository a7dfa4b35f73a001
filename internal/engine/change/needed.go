package change

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
)

// DropsNeeded is a site file that lacks an entry without which some node loses its driver.
const DropsNeeded finding.Kind = "drops-needed-entries"

// neededEntries names the dropped entries that are behind a removal. broken are the nodes that get a driver which cannot run.
func neededEntries(dropped []siteedit.Entry, operator string, groups []*group, broken []string) []finding.Finding {
	var needed, nodes []string
	note := func(names []string, isBehind func(siteedit.Entry) bool) {
		for _, entry := range dropped {
			if isBehind(entry) {
				needed = append(needed, entry.String())
				nodes = append(nodes, names...)
			}
		}
	}
	choosesDriver := func(e siteedit.Entry) bool {
		return e.Flag == "--driver" || e.Flag == "--platform" || e.Flag == "--set" && strings.HasPrefix(e.Value, operator+":driver.")
	}
	if len(broken) > 0 {
		note(broken, choosesDriver)
	}
	for _, g := range groups {
		switch {
		case g.effect != Remove, g.keptOff: // the site names those nodes, so it means that
		case g.taint != "":
			note(g.nodes, func(e siteedit.Entry) bool { return mayTolerate(e, g.taint) || e.Flag == "--platform" })
		default:
			note(g.nodes, choosesDriver)
		}
	}
	if len(needed) == 0 {
		return nil
	}
	needed = slices.Compact(slices.Sorted(slices.Values(needed)))
	nodes = slices.Compact(slices.Sorted(slices.Values(nodes)))
	f := finding.Warningf(DropsNeeded, "the drivers on %s need what the site files lack: %s", nodes, strings.Join(needed, ", "))
	for _, entry := range dropped { // of a value or a list, an entry has too little to put it back
		if slices.Contains(needed, entry.String()) && strings.HasPrefix(entry.Flag, "--") && entry.Flag != "--set" {
			f.Fix.Install = true
			f.Fix.InstallFlags = append(f.Fix.InstallFlags, finding.Flag{Name: entry.Flag, Value: entry.Value})
		}
	}
	return []finding.Finding{f.About("", needed...).OnNodes(nodes).Asking()}
}

// mayTolerate reports whether an entry is a toleration for the key of one of taints, which taintNames has joined.
func mayTolerate(e siteedit.Entry, taints string) bool {
	toleration := e.Value
	switch e.Flag {
	case "--toleration":
	case "tolerationLists":
		_, toleration, _ = strings.Cut(e.Value, " ")
	default:
		return false
	}
	keyOf := func(text string) string {
		key, _, _ := strings.Cut(strings.Replace(text, "=", ":", 1), ":")
		return key
	}
	return slices.ContainsFunc(strings.Split(taints, ", "), func(taint string) bool { return keyOf(taint) == keyOf(toleration) })
}
