package flux_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/enginetest"
)

func TestStateOfARetryingRelease(t *testing.T) {
	t.Parallel()
	const noKind = `status: "False", reason: InstallFailed, message: no matches for kind ClusterPolicy`
	const noKey = `status: "False", reason: ValuesError, observedGeneration: 2,
		message: "could not resolve ConfigMap chart values reference 'ns/site' with key '%s': key not found"`
	for _, c := range []struct {
		name, ready   string
		failures      int
		want          flux.State
		wantAwaitsCRD bool
	}{
		{name: "an error of Flux's own", ready: `status: "False", reason: StateError, observedGeneration: 2`, want: flux.Progressing},
		{name: "a failure", ready: `status: "False", reason: UpgradeFailed, observedGeneration: 2`, failures: 1, want: flux.Failed},
		{name: "a failure before the change", ready: `status: "False", reason: UpgradeFailed, observedGeneration: 1`, want: flux.Progressing},
		{name: "ready, and not yet observed", ready: `status: "True", observedGeneration: 2`, want: flux.Progressing},
		{name: "a key that it names", ready: fmt.Sprintf(noKey, "new.yaml"), want: flux.Failed},
		{name: "a key that it named before the change", ready: fmt.Sprintf(noKey, "old.yaml"), want: flux.Progressing},
		{name: "a CRD that may be new", ready: noKind + ", observedGeneration: 2", failures: 1, want: flux.Progressing, wantAwaitsCRD: true},
		{name: "a CRD that stays away", ready: noKind + ", observedGeneration: 2", failures: 3, want: flux.Failed},
		{name: "a CRD that was away before the change", ready: noKind + ", observedGeneration: 1", failures: 1, want: flux.Progressing},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			release := enginetest.Object(t, fmt.Sprintf(`{metadata: {generation: 2}, spec: {valuesFrom: [{valuesKey: new.yaml}]},
				status: {observedGeneration: 1, failures: %d, conditions: [{type: Ready, %s}]}}`, c.failures, c.ready))
			state, reason := flux.StateOf(release)
			assert.Equal(t, c.want, state)
			assert.Contains(t, reason, flux.Read(release).Ready().Message)
			assert.Equal(t, c.wantAwaitsCRD, flux.AwaitsCRD(release))
		})
	}
}

func TestSourceFault(t *testing.T) {
	ref := flux.OCIRepository.In("a", "b")
	for status, want := range map[string]string{
		`{observedGeneration: 2, conditions: [{type: Ready, status: "True"}]}`: "",
		`{observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}`: "source-controller has not handled OCIRepository/a/b yet; " +
			"if that lasts, check that it runs",
		`{conditions: [{type: Ready, status: "False", observedGeneration: 2, message: denied}]}`: "OCIRepository/a/b is not ready: denied",
	} {
		t.Run(status, func(t *testing.T) {
			assert.Equal(t, want, flux.SourceFault(ref, enginetest.Object(t, "{metadata: {generation: 2}, status: "+status+"}")))
		})
	}
	static := enginetest.Object(t, "{kind: HelmRepository, metadata: {generation: 2}, spec: {url: 'oci://r'}}")
	assert.Empty(t, flux.SourceFault(static.Ref(), static), "source-controller gives it no status")
	assert.Equal(t, "OCIRepository/a/b does not exist", flux.SourceFault(ref, nil))
}
