package flux_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"
	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/enginetest"
)

func TestAReleaseAwaitsValuesThatHaveJustChanged(t *testing.T) {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		name, values, written, deployed string
		want                            bool
	}{
		{name: "other values", values: "a: 2", written: "11:59:55", deployed: "11:00:00", want: true},
		{name: "the same values", values: "a: 1", written: "11:59:55", deployed: "11:00:00"},
		{name: "deployed since", values: "a: 2", written: "11:59:55", deployed: "11:59:56"},
		{name: "long ago", values: "a: 2", written: "11:30:00", deployed: "11:00:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			release := enginetest.Object(t, fmt.Sprintf(`{spec: {valuesFrom: [{kind: ConfigMap, name: site, valuesKey: v}]},
status: {history: [{configDigest: "%s", lastDeployed: "2026-01-01T%sZ"}]}}`, digest.FromString("a: 1\n"), c.deployed))
			site := enginetest.Object(t, fmt.Sprintf(`{metadata: {creationTimestamp: "2026-01-01T%sZ"}, data: {v: "%s"}}`, c.written, c.values))
			assert.Equal(t, c.want, flux.AwaitsValues(release, map[object.Ref]object.Object{object.ConfigMap.In("", "site"): site}, now))
		})
	}
}
