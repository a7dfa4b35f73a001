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

// Progress is told how a command's work goes. All else that a command has to say is in its result.
type Progress interface {
	Step(format string, args ...any)
	// Counter returns a function to call for each of total things done.
	Counter(what string, total int) func()
}
