package kube

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPluginsThatComputeTakeTurns(t *testing.T) {
	for _, tc := range []struct {
		name string
		cost time.Duration
		want int
	}{
		{"one that only waits", 0, maxPlugins},
		{"a second of work", time.Second, 4},
		{"more than the machine has", time.Minute, 1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q := newPluginQueue(2)
				q.lastCost.Store("login", tc.cost)
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				running := 0
				for ; running <= maxPlugins; running++ {
					if _, err := q.enter(ctx, "login"); err != nil {
						break
					}
				}
				assert.Equal(t, tc.want, running)
			})
		})
	}
}
