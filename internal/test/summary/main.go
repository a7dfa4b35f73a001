// Command summary runs the tests in two passes. The first has only Go, and measures the coverage. The second runs what the first
// skipped, with the servers and tools that the machine has. It shows failures as they come, and ends with each reason for a skip.
package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: summary COVERAGE-FILE PACKAGE...")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(profile string, packages []string) error {
	results := newResults()
	// The test binaries find no program on their PATH, and no variable that points at another project's files.
	goAlone := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "AICR_") })
	measure := []string{"-exec", "env PATH=/nonexistent", "-coverpkg", "./...", "-coverprofile", profile}
	errs := []error{goTest(results, goAlone, append(measure, packages...))}
	if args, found := results.skippedArgs(); found {
		errs = append(errs, goTest(results, os.Environ(), args))
	}
	errs = append(errs, printCoverage(os.Stdout, profile))
	results.print(os.Stdout)
	return errors.Join(errs...)
}

func goTest(results *results, env, args []string) error {
	cmd := exec.Command("go", append([]string{"test", "-json", "-timeout", "60m"}, args...)...)
	cmd.Env = env
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := results.follow(events, os.Stdout); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	return cmd.Wait()
}
