package diff

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func widgets(scope, version, fields string) []string {
	return []string{fmt.Sprintf(`{kind: CustomResourceDefinition, metadata: {name: widgets}, spec: {scope: %s,
  versions: [{name: %s, schema: {openAPIV3Schema: {properties: {%s}}}}]}}`, scope, version, fields)}
}

func TestCRDChanges(t *testing.T) {
	before := widgets("Cluster", "v1", "a: {}")
	for _, c := range []struct {
		after []string
		want  string
	}{
		{nil, "widgets leaves the chart"},
		{widgets("Cluster", "v2", "a: {}"), "widgets gains 1 version (v2), loses 1 version (v1)"},
		{widgets("Cluster", "v1", "b: {properties: {c: {}}}"), "widgets gains 1 field (b), loses 1 field (a)"},
		{widgets("Cluster", "v1", "a: {items: {properties: {b: {}}}}"), "widgets gains 1 field (a.b)"},
		{widgets("Cluster", "v1", "a: {additionalProperties: {properties: {b: {}}}}"), "widgets gains 1 field (a.b)"},
		{widgets("Cluster", "v1", "a: {description: 'properties: b'}"), "widgets changes, and keeps its fields"},
	} {
		p := parsedPair(t, before, c.after)
		p.compareCRDs()
		assert.Equal(t, []string{c.want}, texts(p.out.Changes))
		assert.Empty(t, p.out.Findings)
	}
}

func TestACRDCannotChangeItsScope(t *testing.T) {
	p := parsedPair(t, widgets("Cluster", "v1", ""), widgets("Namespaced", "v1", ""))
	p.compareCRDs()
	require.Len(t, p.out.Findings, 1)
	assert.Equal(t, ImmutableField, p.out.Findings[0].Kind)
	assert.Equal(t, []string{"CustomResourceDefinition/widgets"}, p.out.Findings[0].Subjects)
}
