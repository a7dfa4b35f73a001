package record_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundle"
)

var (
	older = bundlesource.Origin{Identity: "older", Reference: "/older"}
	good  = bundlesource.Origin{Identity: "good", Reference: "/bundle"}
	bad   = bundlesource.Origin{Identity: "bad", Reference: "/bad"}
	// rebuilt is in the folder of good.
	rebuilt = bundlesource.Origin{Identity: "rebuilt", Reference: "/bundle"}
)

func recordOf(current, previous bundlesource.Origin) record.Record {
	return record.Record{Content: &bundle.Bundle{}, State: record.State{Bundle: current, Previous: record.Previous{Origin: previous}}}
}

func TestWayBack(t *testing.T) {
	t.Parallel()
	proven := recordOf(good, older)
	otherSite := recordOf(good, bad)
	otherSite.Site.Enforce = true
	for _, c := range []struct {
		name            string
		current, proven record.Record
		want            record.Previous
		wantUndo        bool
	}{
		{name: "nothing is proven", current: recordOf(bad, good), want: record.Previous{Origin: good}},
		{name: "nothing is installed", proven: proven},
		{name: "after a second bad bundle", current: recordOf(bad, rebuilt), proven: proven, want: record.Previous{Origin: good}, wantUndo: true},
		{name: "only the site differs", current: otherSite, proven: proven, want: record.Previous{Origin: good}, wantUndo: true},
		{name: "after an undo", current: recordOf(good, bad), proven: proven, want: record.Previous{Origin: older}},
		{name: "after an undo to the first bundle", current: recordOf(good, bad), proven: recordOf(good, bundlesource.Origin{})},
		{name: "its folder holds the current one", current: recordOf(rebuilt, bad), proven: proven,
			want: record.Previous{Origin: good, Overwritten: true}, wantUndo: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			back, byUndo := c.current.WayBack(c.proven)
			assert.Equal(t, c.want, back)
			assert.Equal(t, c.wantUndo, byUndo)
		})
	}
}

func TestPreviousAfterAChange(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name                     string
		previous, replaced, next bundlesource.Origin
		failing                  bool
		want                     record.Previous
	}{
		{name: "an upgrade", previous: older, replaced: good, next: bad, want: record.Previous{Origin: good}},
		{name: "the same bundle", previous: older, replaced: good, next: good, want: record.Previous{Origin: older}},
		{name: "from the same folder", replaced: good, next: rebuilt, want: record.Previous{Origin: good, Overwritten: true}},
		{name: "away from a failing one", previous: good, replaced: bad, next: older, failing: true, want: record.Previous{Origin: good}},
		{name: "going back", previous: good, replaced: bad, next: good},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, c.want, record.Previous{Origin: c.previous}.After(c.replaced, c.next, c.failing))
		})
	}
}

func TestTheProvenRecordNamesOnlyProvenBundles(t *testing.T) {
	t.Parallel()
	current := recordOf(good, bad)
	current.Content = fixture.Bundle(t, "", fixture.Open())
	current.Bundle.Identity = current.Content.Identity()
	for _, c := range []struct {
		name    string
		earlier record.Record
		want    bundlesource.Origin
	}{
		{name: "the first"},
		{name: "another bundle", earlier: recordOf(older, rebuilt), want: older},
		{name: "another site", earlier: recordOf(current.Bundle, older), want: older},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			o, err := current.AsProven(c.earlier)
			require.NoError(t, err)
			proven, err := record.Decode(o)
			require.NoError(t, err)
			assert.Equal(t, record.ProvenRef(""), o.Ref())
			assert.True(t, proven.IsSameStack(current))
			assert.Equal(t, record.Previous{Origin: c.want}, proven.Previous)
		})
	}
}
