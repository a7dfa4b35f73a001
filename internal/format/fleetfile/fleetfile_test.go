package fleetfile_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/test/schemagen"
	"aicr.example/aicr/internal/test/testenv"
)

func read(t *testing.T, fields string) (*fleetfile.Fleet, error) {
	t.Chdir(t.TempDir())
	return fleetfile.Read(testenv.Write(t, "dir/fleet.yaml", "apiVersion: aicr/v1\nkind: Fleet\n"+fields))
}

const two = "clusters: [{name: a, context: a, labels: {stage: canary, rack: 007}, sites: [a.yaml, /b.yaml]}, {name: b, nodes: n.yaml}]\n"

func TestWavesAndPaths(t *testing.T) {
	for _, tc := range []struct {
		waves string
		want  []int
	}{
		{"", []int{0, 1}},
		{"waves: [{name: first, select: name=b}, {name: rest}]", []int{1, 0}},
		{"waves: [{name: first, select: rack=007, soak: 1h}, {name: rest}]", []int{0, 1}},
		{"waves: [{name: all, select: 'name in (a,b)', parallel: 2, soak: 0s}]", []int{0, 0}},
	} {
		t.Run(tc.waves, func(t *testing.T) {
			f, err := read(t, two+tc.waves)
			require.NoError(t, err)
			assert.Equal(t, tc.want, []int{f.WaveOf(f.Clusters[0]), f.WaveOf(f.Clusters[1])})
			assert.Equal(t, []string{filepath.Join("dir", "a.yaml"), "/b.yaml"}, f.Clusters[0].Sites)
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, tc := range []struct{ fields, want string }{
		{"clusters: []", "lists no cluster"},
		{"clusters: [{name: a}]", "give it a context"},
		{"clusters: [{name: 'a b', context: a}]", "not a cluster's name"},
		{"clusters: [{name: a, contxt: a}]", "context"},
		{"clusters: [{name: a, context: a, deployer: flux}]", "no effect without export"},
		{"clusters: [{name: a, context: a, labels: {name: b}}]", "always the cluster's name"},
		{"clusters: [{name: a, context: a}, {name: a, context: b}]", "both have the name a"},
		{"clusters: [{name: a, context: a}, {name: b, context: a, namespace: other}]", "both have the context a"},
		{"clusters: [{name: a, nodes: n, export: x}, {name: b, nodes: n, export: ./x/}]", "both have the export"},
		{two + "waves: [{name: canary, select: stage=canary}]", "no wave selects b"},
		{two + "waves: [{name: canary, select: stage=canry}, {name: rest}]", "the wave canary selects no cluster"},
		{two + "waves: [{name: w, select: name=a}, {name: w}]", "two waves are named w"},
		{two + "waves: [{name: w, soak: 5}]", "not a time"},
		{two + "waves: [{name: w, select: 'a in'}]", "not a label selector"},
	} {
		t.Run(tc.fields, func(t *testing.T) {
			_, err := read(t, tc.fields)
			assert.ErrorContains(t, err, tc.want)
		})
	}
}

func TestTheSchemaIsCurrent(t *testing.T) { schemagen.Check(t, "fleet", "Fleet", fleetfile.Fleet{}) }
