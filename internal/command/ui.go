// Package command is what the commands share. Each folder below it does the work of one command: it takes options and
// clients, and returns a report. Flags and the terminal belong to cli, and decisions to engine.
package command

import (
	"context"

	"aicr.example/aicr/internal/engine/finding"
)

// Confirm is given all that a command has found before it writes anything. It returns an error unless the user agrees to
// those findings that need consent.
type Confirm func(context.Context, []finding.Finding) error

// UI is how a command talks to the person who runs it, apart from its report.
type UI interface {
	// Warn reports problems that do not stop the command.
	Warn(messages ...string)
	// Note reports something that the user did not ask for, or may not expect.
	Note(messages ...string)
	// Step reports progress.
	Step(format string, args ...any)
	// Counter returns a function to call for each of total things done.
	Counter(what string, total int) func()
	// Confirm returns an error unless the user agrees to the consequences. yes stands for the answer.
	Confirm(ctx context.Context, yes bool, consequences []string) error
}
