package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// testID is a test, or with no name a package.
type testID struct{ Package, Test string }

// event is a line of go test -json.
type event struct {
	testID
	Action, Output string
	Elapsed        float64
}

// results holds the latest outcome of each test. A failure stays one.
type results struct {
	passed, failed map[testID]bool
	// skipped holds what each test said.
	skipped map[testID]string
}

func newResults() *results {
	return &results{passed: map[testID]bool{}, failed: map[testID]bool{}, skipped: map[testID]string{}}
}

// follow reads the output of go test -json, and prints what has failed.
func (r *results) follow(in io.Reader, out io.Writer) error {
	outputs := map[testID]string{}
	for events := json.NewDecoder(in); ; {
		var e event
		if err := events.Decode(&e); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch {
		case e.Action == "run":
			delete(r.passed, e.testID)
			delete(r.skipped, e.testID)
		case e.Action == "output":
			outputs[e.testID] += e.Output
		case e.Action == "build-output":
			fmt.Fprint(out, e.Output)
		case e.Action == "fail":
			r.failed[e.testID] = true
			fmt.Fprint(out, outputs[e.testID])
			delete(outputs, e.testID)
			if e.Test == "" { // a panic or a timeout leaves its test without a verdict
				printUnfinished(out, outputs, e.Package)
			}
		case e.Action == "pass" && e.Test == "" && strings.Contains(outputs[e.testID], "ok "):
			fmt.Fprintf(out, "ok   %s %.0fs\n", e.Package, e.Elapsed)
		case e.Action == "pass" && e.Test != "":
			r.passed[e.testID] = true
			delete(outputs, e.testID)
		case e.Action == "skip" && e.Test != "":
			r.skipped[e.testID] = lastLogLine(outputs[e.testID])
			delete(outputs, e.testID)
		}
	}
}

var logLine = regexp.MustCompile(`(?m)^\s+\w+\.go:\d+: (.*)$`)

func lastLogLine(output string) string {
	lines := logLine.FindAllStringSubmatch(output, -1)
	if len(lines) == 0 {
		return "no reason was given"
	}
	return lines[len(lines)-1][1]
}

func printUnfinished(out io.Writer, outputs map[testID]string, pkg string) {
	for _, id := range slices.SortedFunc(maps.Keys(outputs), func(a, b testID) int { return strings.Compare(a.Test, b.Test) }) {
		if id.Package == pkg {
			fmt.Fprint(out, outputs[id])
		}
	}
}

// skippedArgs returns the arguments of go test that run each top-level test that skipped, or had a subtest that did.
func (r *results) skippedArgs() ([]string, bool) {
	packages := map[string]bool{}
	names := map[string]bool{}
	for id := range r.skipped {
		name, _, _ := strings.Cut(id.Test, "/")
		names[name] = true
		packages[id.Package] = true
	}
	pattern := "^(" + strings.Join(slices.Sorted(maps.Keys(names)), "|") + ")$"
	return append([]string{"-run", pattern}, slices.Sorted(maps.Keys(packages))...), len(names) > 0
}

func (r *results) print(out io.Writer) {
	counts := map[string]int{}
	for _, reason := range r.skipped {
		counts[reason]++
	}
	if len(counts) > 0 {
		fmt.Fprintln(out, "\nSkipped, and how to run them (docs/development/testing.md has more):")
	}
	byCount := func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) }
	for _, reason := range slices.SortedFunc(maps.Keys(counts), byCount) {
		fmt.Fprintf(out, "%4d  %s\n", counts[reason], reason)
	}
	fmt.Fprintf(out, "\n%d passed, %d failed, %d skipped\n", len(r.passed), len(r.failed), len(r.skipped))
}
