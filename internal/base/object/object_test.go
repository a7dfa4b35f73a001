package object

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

func TestReadUnpacksListsAndNeedsNames(t *testing.T) {
	t.Parallel()
	objects, err := Read(yamlfile.Reader{}, []byte("{kind: List, items: [{apiVersion: v1, kind: Pod, metadata: {generateName: a-}}]}"))
	require.NoError(t, err)
	require.Len(t, objects, 1)
	assert.Equal(t, "Pod", objects[0].Kind())

	_, err = Read(yamlfile.Reader{Name: "f.yaml"}, []byte("{apiVersion: v1, kind: Pod}"))
	assert.EqualError(t, err, "f.yaml: document 1: an object needs apiVersion, kind and metadata.name")
}

func TestRefs(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		apiVersion string
		want       bool
	}{
		{"v1", false},
		{"apps/v1", false},
		{"node.k8s.io/v1", false},
		{"nvidia.com/v1", true},
	} {
		t.Run(tc.apiVersion, func(t *testing.T) {
			assert.Equal(t, tc.want, Ref{APIVersion: tc.apiVersion}.IsCustom())
		})
	}
	ref := DaemonSet.In("a", "b")
	assert.True(t, ref.Same(Ref{APIVersion: "apps/v2", Kind: "DaemonSet", Namespace: "a", Name: "b"}))
	assert.False(t, ref.Same(Ref{APIVersion: "example.com/v1", Kind: "DaemonSet", Namespace: "a", Name: "b"}))
}

func TestConditionIsFoundByType(t *testing.T) {
	t.Parallel()
	o := Object{"status": values.Map{"conditions": []any{values.Map{"type": "Ready", "observedGeneration": int64(2)}}}}
	assert.Equal(t, int64(2), o.Condition("Ready").Int("observedGeneration"))
	assert.Nil(t, o.Condition("Stalled"))
}

func TestCheckSize(t *testing.T) {
	t.Parallel()
	warning, err := CheckSize(Object{"data": strings.Repeat("x", maxClientSideSize)})
	require.NoError(t, err)
	require.Len(t, warning, 1)
	assert.Contains(t, warning[0], "--server-side")

	_, err = CheckSize(Object{"data": strings.Repeat("x", MaxSize)})
	assert.ErrorContains(t, err, "a cluster stores 1024 KiB")
}
