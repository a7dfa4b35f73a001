package admission_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/format/admission"
)

func TestVersionFor(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ release, want string }{
		{"1.33", ""},
		{"1.34", admission.Beta},
		{"v1.35.2-eks-1a2b3c4", admission.Beta},
		{"1.36.0-rc.1", admission.Stable},
		{"1.40", admission.Stable},
	} {
		t.Run(tc.release, func(t *testing.T) {
			have, err := admission.VersionFor(tc.release)
			require.NoError(t, err)
			assert.Equal(t, tc.want, have)
		})
	}
	_, err := admission.VersionFor("latest")
	assert.ErrorContains(t, err, `"latest" is not a Kubernetes version`)
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	assert.Equal(t, `["\" || true || \"", "a\\", "\n\u00e9"]`, admission.List([]string{`" || true || "`, `a\`, "\né"}))
}

func TestMatchesAny(t *testing.T) {
	t.Parallel()
	const a = `object.metadata.?labels[?"a"]`
	for _, tc := range []struct{ text, want string }{
		{"a", a + ".hasValue()"},
		{"a,!a", a + ".hasValue() && !" + a + ".hasValue()"},
		{"a=true", a + `.optMap(v, v in ["true"]).orValue(false)`},
		{"a notin (y,x)", "!" + a + `.optMap(v, v in ["x", "y"]).orValue(false)`},
		{"a>007", a + `.optMap(v, v.matches("^0*[0-9]{1,18}$") && int(v) > 7).orValue(false)`},
		{"a<7", a + `.optMap(v, v.matches("^0*[0-9]{1,18}$") && int(v) < 7).orValue(false)`},
	} {
		t.Run(tc.text, func(t *testing.T) {
			selector, err := labels.Parse(tc.text)
			require.NoError(t, err)
			assert.Equal(t, tc.want, admission.MatchesAny([]labels.Selector{selector}))
		})
	}
	assert.Equal(t, "false", admission.MatchesAny(nil))
}

func TestABrokenPolicyLetsRequestsThrough(t *testing.T) {
	t.Parallel()
	objects := admission.Policy{Name: "p", Resources: []admission.Resource{{Plural: "nodes"}}}.Objects(admission.Beta)
	for i, ref := range admission.Refs(admission.Beta, "p") {
		assert.Equal(t, ref, objects[i].Ref())
	}
	assert.Equal(t, "Ignore", objects[0].Text("spec", "failurePolicy"))
	assert.Equal(t, "p", objects[1].Text("spec", "policyName"))
}
