package site_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/site"
)

func TestTolerationListsThatAreRefused(t *testing.T) {
	t.Parallel()
	b := fixture.Bundle(t, "", bundler.Options{Dynamic: []string{"gpu-operator:daemonsets.tolerations"}})
	for _, tc := range []struct{ lists, want string }{
		{"gpu-operator: {daemonsets.tolerations: [{operator: Exists}]}", "passes the gate"},
		{"gpu-operator: {daemonsets.tolerations: [{key: a, effect: Always}]}", "invalid effect"},
		{"gpu-operator: {operator.tolerations: []}", "gpu-operator:operator.tolerations has nowhere to go"},
		{"gpu-operator: {daemonsets: []}", "not a toleration path"},
		{"absent: {tolerations: []}", "--unset absent:tolerations"},
	} {
		t.Run(tc.lists, func(t *testing.T) {
			_, err := site.Fill(b, fixture.Site(t, "tolerationLists: {"+tc.lists+"}"))
			assert.ErrorContains(t, err, tc.want)
		})
	}
}
