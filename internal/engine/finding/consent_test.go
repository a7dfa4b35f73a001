package finding

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestConsentGoesByKindAndSubjects(t *testing.T) {
	t.Parallel()
	drops := Warningf("drops-entries", "x").Asking()
	evicts := Warningf("evicts", "x").Asking()
	agreed := []Finding{drops.About("", "--toleration a"), evicts.OnNodes([]string{"n1", "n2"}), Warningf("advice", "x")}
	for _, c := range []struct {
		name      string
		later     Finding
		wantAsked bool
	}{
		{name: "the same again", later: drops.About("", "--toleration a")},
		{name: "fewer nodes, in other words", later: Warningf("evicts", "y").Asking().OnNodes([]string{"n2"})},
		{name: "advice is never asked", later: Warningf("other", "x")},
		{name: "another entry", later: drops.About("", "--toleration a", "--exclude-nodes b"), wantAsked: true},
		{name: "another node", later: evicts.OnNodes([]string{"n1", "n3"}), wantAsked: true},
		{name: "another kind on the same node", later: Warningf("removes", "x").Asking().OnNodes([]string{"n1"}), wantAsked: true},
		{name: "another component", later: evicts.About("other").OnNodes([]string{"n1"}), wantAsked: true},
		{name: "another cluster", later: At(Place{Cluster: "west"}, agreed[:1])[0], wantAsked: true},
		{name: "what was only shown", later: Warningf("advice", "x").Asking(), wantAsked: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var consent Consent
			consent.Give(agreed)
			assert.Equal(t, c.wantAsked, len(consent.Missing([]Finding{c.later})) > 0)
		})
	}
}
