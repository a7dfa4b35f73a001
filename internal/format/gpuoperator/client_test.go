package gpuoperator

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
)

func TestParseWorkload(t *testing.T) {
	for text, want := range map[string]string{
		"ds/ns/a":               "daemonset/ns/a",
		"Deployments.apps/ns/a": "deployment/ns/a",
		" cj/ns/a ":             "cronjob/ns/a",
	} {
		t.Run(text, func(t *testing.T) {
			ref, err := ParseWorkload(text)
			require.NoError(t, err)
			assert.Equal(t, want, WorkloadName(ref))

		})
	}
}

func TestParseWorkloadRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"ds/a":         "names no workload",
		"ds/N_S/a":     "names no workload",
		"po/ns/a":      "name the workload that makes it",
		"service/ns/a": "kind",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := ParseWorkload(text)
			assert.ErrorContains(t, err, want)
		})
	}
}

func TestClientPatchFindsACronJobsPods(t *testing.T) {
	ref, err := ParseWorkload("cronjob/ns/a")
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"metadata": {"annotations": {"aicr/gpu-client": "added", "aicr/owner": "stack"}},
		"spec": {"jobTemplate": {"spec": {"template": {"spec": {"nodeSelector": {"nvidia.com/gpu.deploy.client": "true"}}}}}}
	}`, string(values.JSON(Owner{Namespace: "stack"}.ClientPatch(ref, true))))
}
