package main

import (
	"fmt"
	"io"
	"path"
	"strings"

	"golang.org/x/tools/cover"
)

// leastCoverage is what the tests that need only Go must reach, overall and in the planner.
const leastCoverage = 85

func printCoverage(out io.Writer, file string) error {
	profiles, err := cover.ParseProfiles(file)
	if err != nil {
		return err
	}
	overall := percent(profiles, func(dir string) bool { return !strings.Contains(dir, "/internal/test/") })
	planner := percent(profiles, func(dir string) bool { return strings.HasSuffix(dir, "/engine/plan") })
	fmt.Fprintf(out, "\nStatements covered with Go alone: %.1f%% of the product, %.1f%% of the planner\n", overall, planner)
	if min(overall, planner) < leastCoverage {
		return fmt.Errorf("coverage is below %d%%; go tool cover -html %s shows what is missing", leastCoverage, file)
	}
	return nil
}

func percent(profiles []*cover.Profile, counts func(dir string) bool) float64 {
	var covered, all int
	for _, profile := range profiles {
		if !counts(path.Dir(profile.FileName)) {
			continue
		}
		for _, block := range profile.Blocks {
			all += block.NumStmt
			if block.Count > 0 {
				covered += block.NumStmt
			}
		}
	}
	return 100 * float64(covered) / float64(max(all, 1))
}
