package unused

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/chart"
)

var widget = map[string]string{
	"Chart.yaml":  "{apiVersion: v2, name: widget, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0, alias: db, condition: useDB}]}",
	"values.yaml": "{driver: {version: 1, idle: 1, manager: {env: []}}, ccManager: {env: []}, labels: {}, pod: {}, useDB: false}",
	"values.schema.json": `{"$ref": "#/$defs/root",
  "$defs": {"root": {"properties": {"inSchema": {}, "again": {"$ref": "#/$defs/root"}}}}}`,
	"templates/all.yaml": `version: {{ .Values.driver.version }}
password: {{ randAlphaNum 20 }}
labels: {{ toJson .Values.labels }}
{{ if .Release.IsUpgrade }}migrate: {{ .Values.migrate }}{{ end }}
{{ with .Values.pod }}debug: {{ if .debug }}yes{{ end }}{{ end }}`,
	"charts/sub/Chart.yaml":  "{apiVersion: v2, name: sub, version: 1.0.0}",
	"charts/sub/values.yaml": "{size: 1, global: {region: a}}",
}

func TestFind(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range widget {
		path := filepath.Join(dir, "widget-1.0.0", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	renderer, err := chart.Assuming(&chart.Finder{Dirs: []string{dir}, Offline: true}, chart.AssumedVersion)
	require.NoError(t, err)
	// Each unused path is given with its nearest key.
	for given, want := range map[string]map[string]string{
		"{driver: {idle: 2}, inSchema: 1, migrate: true}": nil,
		"{db: {size: 2}, global: {region: b}}":            nil,
		"{labels: {a: b, count: 1, flag: false}}":         nil,
		"{pod: {debug: false}}":                           nil,
		"{pod: {debug: anything}}":                        nil,
		"{driver: {verzion: 2}}":                          {"driver.verzion": "driver.version"},
		"{drivr: {version: 2}}":                           {"drivr.version": "driver.version"},
		"{widget: {driver: {version: 2, idle: 2}}}":       {"widget": "driver.idle"},
		"{manager: {env: [a]}}":                           {"manager.env": "driver.manager.env"},
		"{size: 2}":                                       {"size": "db.size"},
		"{labels: {a: b, c: 1}, pod: {debug: true}, db: {sise: 2}, global: {regoin: b}}": {
			"db.sise": "db.size", "global.regoin": "global.region",
		},
	} {
		t.Run(given, func(t *testing.T) {
			s := chart.Subject{Name: "w", Chart: componentspec.Chart{Name: "widget", Version: "1.0.0"}}
			require.NoError(t, yamlfile.Reader{}.Decode([]byte(given), &s.Tree))
			_, err := renderer.Render(t.Context(), s)
			require.NoError(t, err)
			found := Find(t.Context(), renderer, s, componentspec.Rules{})
			require.Len(t, found, len(want))
			for _, f := range found {
				assert.Equal(t, finding.Warning, f.Severity)
				assert.Contains(t, want, f.Subjects[0])
				assert.Contains(t, f.Message.String(), "the nearest key is "+want[f.Subjects[0]])
			}
		})
	}
}

func TestValuesThatAChartPassesOnTakeOneRendering(t *testing.T) {
	t.Parallel()
	renderings := 0
	e := newExperiment(values.Map{"a": "x", "b": []any{"y"}}, func(tree values.Map) ([]*chart.Doc, error) {
		renderings++
		return []*chart.Doc{{Text: string(values.JSON(tree))}}, nil
	})
	assert.Empty(t, e.withoutEffect(nil))
	assert.Empty(t, e.withoutEffect([]values.Path{{"a"}, {"b"}}))
	assert.Equal(t, 1, renderings)
}
