package change_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/test/enginetest"
)

func TestOnlyANewValueThatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	probe := with("driver: {livenessProbe: {periodSeconds: 5}}")
	certs := with("driver: {certConfig: {name: certs}}")
	for _, c := range []struct {
		name                   string
		before, after          side
		certs                  compat.Presence
		wantError, wantRefusal bool
	}{
		{name: "a new value", after: probe, wantError: true, wantRefusal: true},
		{name: "one that runs", before: probe, after: probe.andSite(tolerant), wantError: true},
		{name: "one that goes", before: probe},
		{name: "a first pool under GDS", before: with("gds: {enabled: true}"), wantError: true, wantRefusal: true,
			after: with("gds: {enabled: true}").andSite("drivers: [{nodes: pool=a, version: 580.173.02}]")},
		{name: "a missing ConfigMap", after: certs, certs: compat.Absent, wantError: true, wantRefusal: true},
		{name: "one that was missing before", before: certs, after: certs, certs: compat.Absent, wantError: true},
		{name: "one that exists", after: certs, certs: compat.Present},
		{name: "one that may not be read", after: certs, certs: compat.Forbidden},
		{name: "one that the chart may create", certs: compat.Absent,
			after: with("driver: {certConfig: {name: certs}}, extraObjects: [{kind: ConfigMap, metadata: {name: certs}}]")},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := input(t, c.before, c.after, "a "+enginetest.GPU)
			in.Objects = map[object.Ref]compat.Presence{object.ConfigMap.In("gpu-operator", "certs"): c.certs}
			j := change.Judge(in)
			assert.Equal(t, c.wantError, slices.ContainsFunc(j.Findings, finding.IsFailure))
			assert.Equal(t, c.wantRefusal, errors.Is(j.Refusal, change.ErrCannotWork), j.Refusal)
		})
	}
}
