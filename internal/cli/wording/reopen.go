package wording

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
)

// FromCluster starts a Printer's From where the bundle is the one on record.
var FromCluster = finding.Flag{Name: "--from-cluster"}

// reopened is where a fix writes its bundle. It is not ./bundle, which may be the only copy of another.
const reopened = "bundle-open"

// reopen words the command that makes a new bundle from the one in use, with flags.
// It returns the printer for the install that follows.
func (p Printer) reopen(flags []finding.Flag) (command string, next Printer) {
	from := p.From
	if len(from) == 0 {
		from = []finding.Flag{FromCluster}
	}
	next = p
	next.Bundle = p.placeOfNew(from[0], flags)
	if from[0] != FromCluster && p.Fetched == "" { // the rest are a registry's flags, and the new bundle is a folder
		next.Flags = slices.DeleteFunc(slices.Clone(p.Flags), func(typed finding.Flag) bool { return slices.Contains(from, typed) })
	}
	flags = slices.Concat(from, flags, []finding.Flag{{Name: "--output", Value: next.Bundle}})
	return report.Command(append([]string{"aicr", "bundle"}, words(flags)...)...), next
}

// placeOfNew is never the place of the bundle that the new one is made from. A tag is named after what it holds, so none has to move.
func (p Printer) placeOfNew(from finding.Flag, flags []finding.Flag) string {
	switch {
	case p.Fetched != "":
		repository, _, _ := strings.Cut(p.Fetched, "@")
		return fmt.Sprintf("%s:open-%.8s", repository, values.Digest([]any{p.Fetched, flags}))
	case filepath.Base(from.Value) == reopened:
		return reopened + "-2"
	}
	return reopened
}

// FixLines words a fix alone, for an error that has one.
func (p Printer) FixLines(fix finding.Fix) []string { return p.fixLines(finding.Finding{Fix: fix}) }

// asRecipeEdit says what flags of aicr bundle do as a change to the build that a pipeline repeats.
func asRecipeEdit(flags []finding.Flag) string {
	var paths, others, steps []string
	for _, flag := range flags {
		if flag.Name == "--dynamic" {
			paths = append(paths, flag.Value)
		} else {
			others = append(others, words([]finding.Flag{flag})...)
		}
	}
	if len(paths) > 0 {
		steps = append(steps, "in the recipe, add to dynamic: "+strings.Join(paths, ", "))
	}
	if len(others) > 0 {
		steps = append(steps, "where the bundle is built, add "+report.Command(others...))
	}
	return strings.Join(steps, "; ")
}

// bundleLines words the part of a fix that makes another bundle.
func (f PrintedFix) bundleLines() []string {
	switch {
	case f.Recipe != "":
		return []string{"fix: " + f.Recipe, "or, until the next build: " + f.BundleCommand}
	case f.BundleCommand != "":
		return []string{"fix: " + f.BundleCommand}
	}
	return nil
}
