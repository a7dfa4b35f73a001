package site_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

// fullSite is in normal form, and sets every field.
func fullSite(t *testing.T) site.Site {
	gate, err := scheduling.ParseTaint("held:NoSchedule")
	require.NoError(t, err)
	test, err := site.ParseTest("job.yaml", []byte(job("", "")))
	require.NoError(t, err)
	placement := func(key string) scheduling.Placement {
		return scheduling.Placement{
			Tolerations: []scheduling.Toleration{{Key: key, Operator: "Exists"}}, NodeSelector: scheduling.Selector{key: "a"},
		}
	}
	return site.Site{
		Platform:        "k3s",
		Accelerated:     placement("gpu"),
		System:          placement("infra"),
		Gates:           scheduling.Gates{gate},
		TolerationLists: map[string]map[string][]corev1.Toleration{"agent": {"tolerations": {{Key: "a"}}}},
		Values:          map[string]map[string]any{"agent": {"a": "b"}},
		GPUClients:      []string{"agent"},
		DeploySelectors: map[string]string{"agent": "dcgm"},
		ExcludeNodes:    []string{"old=true"},
		DeployLabels:    []site.DeployLabel{{Nodes: "a=b", Labels: map[string]bool{"driver": false}}},
		Enforce:         true,
		Drivers:         []site.Driver{{Nodes: "pool=a", Version: "580.173.02", Spec: map[string]any{"a": "b"}}},
		Sharing:         []site.Share{{Nodes: "pool=a", TimeSlicing: 4}},
		Test:            test,
		Disabled:        []string{"extra"},
		ReleaseNames:    map[string]string{"agent": "agent-1700"},
		SecretValues:    map[string]map[string]string{"agent": {"password": "login/password"}},
		AllowSecrets:    []string{"agent:token"},
		Images:          site.Images{Mirror: "mirror.example.com", PullSecret: "pull"},
		Verify:          site.Signer{Identity: "ci@example.com", Issuer: "https://example.com"},
		Flux:            site.Flux{RunAs: "gpu-stack"},
	}
}

func TestNormalizedDropsNoField(t *testing.T) {
	t.Parallel()
	full := fullSite(t)
	for field, value := range reflect.ValueOf(full).Fields() {
		require.False(t, value.IsZero(), "set %s in fullSite", field.Name)
	}
	got, err := full.Normalized()
	require.NoError(t, err)
	assert.Equal(t, full, got)
}

// The site flags edit what Normalized returns, and compare it with the recorded site.
func TestNormalizedSharesNoMapOrList(t *testing.T) {
	t.Parallel()
	full := fullSite(t)
	got, err := full.Normalized()
	require.NoError(t, err)
	for field, value := range reflect.ValueOf(got).Fields() {
		if value.Kind() == reflect.Map || value.Kind() == reflect.Slice {
			assert.NotEqual(t, reflect.ValueOf(full).FieldByIndex(field.Index).Pointer(), value.Pointer(), field.Name)
		}
	}
}
