// Package terminal is how commands talk to the person who runs them. Results go to Out, all else to Err.
package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/report"
)

// UI is a command's streams. It is safe for concurrent use.
type UI struct {
	In       io.Reader
	Out, Err io.Writer
	// Interactive says that someone is there to answer, and to watch progress.
	Interactive        bool
	ColorOut, ColorErr bool
	// Secrets are the run's. Step and Error hide them; a warning or a note comes without them.
	Secrets redact.Secrets

	mu   sync.Mutex
	said map[string]bool
}

// System returns the process's streams.
func System() *UI {
	isTerminal := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
	color := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &UI{
		In:          os.Stdin,
		Out:         os.Stdout,
		Err:         os.Stderr,
		Interactive: isTerminal(os.Stdin) && isTerminal(os.Stderr),
		ColorOut:    color && isTerminal(os.Stdout),
		ColorErr:    color && isTerminal(os.Stderr),
	}
}

// The ANSI codes of the labels' colors.
const (
	red    = "31"
	yellow = "33"
)

// say prints a message once, however often a retried step repeats it.
func (u *UI) say(label, color, message string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.said[label+message] {
		return
	}
	if u.said == nil {
		u.said = map[string]bool{}
	}
	u.said[label+message] = true
	if u.ColorErr && color != "" {
		label = "\x1b[" + color + "m" + label + "\x1b[0m"
	}
	fmt.Fprintln(u.Err, label+report.Printable(message))
}

// Warn reports problems that do not stop the command.
func (u *UI) Warn(messages ...string) {
	for _, message := range messages {
		u.say("warning: ", yellow, message)
	}
}

// Fault reports something that will not work, and that does not stop the command.
func (u *UI) Fault(messages ...string) {
	for _, message := range messages {
		u.say("error: ", red, message)
	}
}

// Note reports something that the user did not ask for, or may not expect.
func (u *UI) Note(messages ...string) {
	for _, message := range messages {
		u.say("note: ", "", message)
	}
}

// Step reports progress.
func (u *UI) Step(format string, args ...any) { u.say("", "", u.Secrets.Sprintf(format, args...)) }

// Error reports what stopped the command. Any part of an error may be a library's or a server's, so all of it is searched.
func (u *UI) Error(err error) { u.say("error: ", red, u.Secrets.Hide(err.Error())) }

// Counter returns a function to call for each of total things done. It keeps one line up to date on a terminal.
func (u *UI) Counter(what string, total int) func() {
	done := 0
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		done++
		if u.Interactive {
			fmt.Fprintf(u.Err, "\r%s: %d of %d", what, done, total)
			if done == total {
				fmt.Fprintln(u.Err)
			}
		}
	}
}

// Confirm asks before the given consequences, if there are any. yes stands for the answer.
func (u *UI) Confirm(ctx context.Context, yes bool, consequences []string) error {
	switch {
	case yes || len(consequences) == 0:
		u.Warn(consequences...)
		return nil
	case !u.Interactive:
		return hint.Errorf("%s", strings.Join(consequences, "\n  and ")).WithHint("nothing was changed; to go ahead, add --yes")
	}
	u.Warn(consequences...)
	fmt.Fprint(u.Err, "Go ahead? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(u.In).ReadString('\n') // no answer is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case line := <-answer:
		if line != "y" && line != "yes" {
			return errors.New("not confirmed, so nothing was changed")
		}
		return nil
	}
}
