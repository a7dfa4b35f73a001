package fleetfile_test

import (
	"fmt"
	"path/filepath"
	"strings"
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

func TestLimits(t *testing.T) {
	list := func(field string, size int, entry string) string {
		lines := []string{field + ":"}
		for i := range size {
			lines = append(lines, fmt.Sprintf(entry, i))
		}
		return strings.Join(lines, "\n- ") + "\n"
	}
	const cluster, wave = "{name: c%d, nodes: n.yaml}", "{name: w%d, select: name=c%[1]d}"
	for _, tc := range []struct {
		name, fields, refusal string
	}{
		{name: "the most clusters", fields: list("clusters", 5000, cluster)},
		{name: "the most waves", fields: list("clusters", 1000, cluster) + list("waves", 1000, wave)},
		{name: "a cluster more", fields: list("clusters", 5001, cluster), refusal: "the limit is 5000"},
		{name: "a wave more", fields: list("clusters", 1001, cluster) + list("waves", 1001, wave), refusal: "the limit is 1000"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f, err := read(t, tc.fields)
			if tc.refusal != "" {
				require.ErrorContains(t, err, tc.refusal)
				return
			}
			require.NoError(t, err)
			for i, c := range f.Clusters {
				require.Equal(t, i, f.WaveOf(c))
			}
		})
	}
}

func TestTheSchemaIsCurrent(t *testing.T) { schemagen.Check(t, "fleet", "Fleet", fleetfile.Fleet{}) }
