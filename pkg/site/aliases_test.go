package site_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/site"
)

func TestResolveAliases(t *testing.T) {
	t.Parallel()
	index := bundle.Index{Components: []bundle.Component{{Name: "agent", Aliases: []string{"ag"}}}}
	fields := site.Site{
		Values:          map[string]map[string]any{"agent": {"a": "own", "b": "own"}, "ag": {"b": "alias"}, "gone": {"c": "kept"}},
		DeploySelectors: map[string]string{"agent": "driver", "ag": "dcgm"},
		GPUClients:      []string{"ag", "gone", "daemonset/ns/ag"},
	}
	fields.ResolveAliases(index)
	assert.Equal(t, site.Site{
		Values:          map[string]map[string]any{"agent": {"a": "own", "b": "alias"}, "gone": {"c": "kept"}},
		DeploySelectors: map[string]string{"agent": "dcgm"},
		GPUClients:      []string{"agent", "gone", "daemonset/ns/ag"},
	}, fields)
}
