package health_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/format/componentspec"
)

func TestWhatFluxFetchedIsHeldAgainstTheLock(t *testing.T) {
	var c desired.Component
	c.Name = "agent"
	c.Chart = componentspec.Chart{Name: "agent", Version: "v1.0.0+a", Lock: componentspec.ChartLock{Digest: "sha256:aa", Size: 10}}
	source := func(generation int, revision, digest string, size int) object.Object {
		return object.Object{"kind": "HelmChart", "metadata": values.Map{"generation": generation}, "status": values.Map{
			"observedGeneration": 1, "artifact": values.Map{"revision": revision, "digest": digest, "size": size},
		}}
	}
	for _, test := range []struct {
		name   string
		source object.Object
		want   finding.Kind
	}{
		{"the locked archive", source(1, "1.0.0+a", "sha256:aa", 10), ""},
		{"another archive", source(1, "v1.0.0+a", "sha256:bb", 10), health.ChartChanged},
		{"another archive under a registry's tag", source(1, "v1.0.0_a@sha256:cc", "sha256:bb", 10), health.ChartChanged},
		{"the version before an upgrade", source(1, "0.9.0", "sha256:bb", 10), health.ChartNotCompared},
		{"a source that Flux has yet to handle", source(2, "v1.0.0+a", "sha256:bb", 10), health.ChartNotCompared},
		{"no source", nil, health.ChartNotCompared},
		{"another algorithm", source(1, "v1.0.0+a", "blake3:bb", 10), health.ChartNotCompared},
		{"another algorithm and size", source(1, "v1.0.0+a", "blake3:bb", 11), health.ChartChanged},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got finding.Kind
			for _, f := range health.CheckLock(c, test.source) {
				got = f.Kind
				assert.Equal(t, f.Kind == health.ChartChanged, finding.IsError(f))
			}
			assert.Equal(t, test.want, got)
		})
	}
}
