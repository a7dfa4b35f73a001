package terminal

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyYesConfirms(t *testing.T) {
	for answer, agreed := range map[string]bool{"y\n": true, " YES\r\n": true, "\n": false, "": false, "yes, but\n": false} {
		t.Run(answer, func(t *testing.T) {
			var shown strings.Builder
			u := &UI{In: strings.NewReader(answer), Err: &shown, Interactive: true}
			assert.Equal(t, agreed, u.Confirm(t.Context(), false, []string{"drivers restart"}) == nil, "%q", answer)
			assert.Equal(t, "warning: drivers restart\nGo ahead? [y/N] ", shown.String())
		})
	}
}

func TestAPipeCannotConfirm(t *testing.T) {
	u := &UI{In: strings.NewReader("y\n"), Err: io.Discard}
	assert.ErrorContains(t, u.Confirm(t.Context(), false, []string{"drivers restart"}), "add --yes")
	assert.NoError(t, u.Confirm(t.Context(), true, []string{"drivers restart"}))
}

func TestAnInterruptEndsTheQuestion(t *testing.T) {
	silent, keyboard := io.Pipe()
	defer keyboard.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	u := &UI{In: silent, Err: io.Discard, Interactive: true}
	assert.ErrorIs(t, u.Confirm(ctx, false, []string{"drivers restart"}), context.Canceled)
}

func TestProgressShowsOnlyOnATerminal(t *testing.T) {
	for _, c := range []struct {
		interactive bool
		want        string
	}{{true, "\rnodes: 1 of 2\rnodes: 2 of 2\n"}, {false, ""}} {
		var shown strings.Builder
		count := (&UI{Err: &shown, Interactive: c.interactive}).Counter("nodes", 2)
		count()
		count()
		assert.Equal(t, c.want, shown.String())
	}
}
