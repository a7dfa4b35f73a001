package fleet

import (
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
)

// checkVerdict is the first line of fleet check.
func checkVerdict(t Totals) string {
	switch {
	case t.Errors.Total > 0:
		return verdictOf("The check fails", t.Errors.Of("finding"), t.notChecked())
	case t.NotChecked > 0:
		return verdictOf("The check is incomplete", t.notChecked())
	case t.Lost.Total > 0:
		return verdictOf("The check passes, with a loss", t.Lost.saying("no driver on", "node"), t.warnings())
	}
	return verdictOf("The check passes", report.Count(t.Clusters, "cluster")+" checked", t.warnings())
}

// diffVerdict is the first line of fleet diff. Its first word is for the gravest thing that the change does.
func diffVerdict(t Totals) string {
	var unknown string
	if n := t.Unknown - t.NotChecked; n > 0 {
		unknown = "the effect on " + report.Count(n, "cluster") + " is unknown"
	}
	evictions := t.Evictions.saying("GPU workloads are evicted from", "node")
	switch {
	case t.Lost.Total+t.Stalled.Total > 0, t.Errors.Total > 0 && t.Changed > 0:
		return verdictOf("Unsafe", t.Lost.saying("it takes the driver off", "node"), t.Stalled.saying("the upgrade stalls on", "node"),
			t.Errors.saying("", "finding"), unknown, t.notChecked())
	case t.Unknown > 0:
		return verdictOf("Unknown", unknown, t.notChecked(), evictions)
	case t.Evictions.Total > 0:
		return verdictOf("Disruptive", evictions, t.warnings())
	case t.Asks > 0:
		return verdictOf("Disruptive", "it uninstalls or drops something in "+report.Count(t.Asks, "cluster"), t.warnings())
	case t.Restarts.Total > 0:
		return verdictOf("Restarts drivers", t.Restarts.Of("node")+", whose workloads stay", t.warnings())
	case t.Changed > 0:
		return verdictOf("No driver restarts", "it changes "+report.Count(t.Changed, "cluster"),
			t.Pending.saying("a driver change stays pending on", "node"), t.warnings())
	}
	return verdictOf("No changes", t.Errors.saying("", "finding"), t.warnings())
}

// verdictOf leaves out the reasons that are "".
func verdictOf(gist string, reasons ...string) string {
	given := slices.DeleteFunc(reasons, func(reason string) bool { return reason == "" })
	if len(given) == 0 {
		return gist + "."
	}
	return fmt.Sprintf("%s: %s.", gist, strings.Join(given, "; "))
}

// saying is Of after some words, or "" where there is nothing to count.
func (c Count) saying(words, noun string) string {
	if c.Total == 0 {
		return ""
	}
	return strings.TrimSpace(words + " " + c.Of(noun))
}

func (t Totals) warnings() string { return t.Warnings.saying("", "warning") }

func (t Totals) notChecked() string {
	if t.NotChecked == 0 {
		return ""
	}
	return report.Count(t.NotChecked, "cluster") + " could not be checked"
}
