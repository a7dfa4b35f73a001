package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/command/lint"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/recipe"
)

const registryHeader = "apiVersion: aicr/v1\nkind: ComponentRegistry\ncomponents:\n"

// finishEntry pastes the lines that lint prints below entry, once, and returns the component when lint finds nothing more.
func finishEntry(t *testing.T, name, entry string) recipe.Component {
	t.Helper()
	file := testenv.Write(t, name+".yaml", registryHeader+entry)
	report := clitest.JSON[lint.Report](t, clitest.Run(t, 1, "recipe lint --strict --format json --registry", file))
	require.Len(t, report.Entries, 1)
	testenv.Write(t, file, registryHeader+entry+report.Entries[0].Lines+"\n")
	clitest.Run(t, 0, "recipe lint --strict --registry", file)
	registry, err := recipe.LoadRegistry(file)
	require.NoError(t, err)
	alone, err := registry.Alone(name)
	require.NoError(t, err)
	return alone.Components[0]
}

func describePaths(r componentspec.Rules) (lines []string) {
	for _, t := range r.Tolerations {
		line := fmt.Sprint(t.Path, " ", t.Class)
		if t.Base != nil {
			line += fmt.Sprint(" ", *t.Base)
		}
		lines = append(lines, line)
	}
	for _, s := range r.Selectors {
		lines = append(lines, fmt.Sprint(s.Path, " ", s.Class))
	}
	return lines
}

// widgetChart moves to a workspace whose one chart is widget 1.0.0, with the given files.
func widgetChart(t *testing.T, files map[string]string) {
	t.Helper()
	charts := t.TempDir()
	files["Chart.yaml"] = "{apiVersion: v2, name: widget, version: 1.0.0}"
	for name, text := range files {
		path := filepath.Join(charts, "widget-1.0.0", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testenv.Write(t, path, text)
	}
	clitest.Workspace(t, charts)
}

const bareWidget = "  - name: widget\n    helm: {defaultRepository: https://charts.example.com, defaultVersion: 1.0.0}\n"

// podsOf is the template of a workload whose pod spec has fields.
func podsOf(kind, fields string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: %s
metadata: {name: widget}
spec:
  selector: {matchLabels: {app: widget}}
  template:
    metadata: {labels: {app: widget}}
    spec: {containers: [{name: main, image: "registry.example.com/widget:1"}], %s }
`, kind, fields)
}

const placed = "tolerations: {{ toJson .Values.tolerations }}, nodeSelector: {{ toJson .Values.nodeSelector }}"

func TestLintFinishesAnEntryInOnePaste(t *testing.T) {
	for name, test := range map[string]struct {
		values, template, schema string
		want                     []string
		host, priority           bool
	}{
		"a controller": {
			values: "{tolerations: [{key: a, operator: Exists}], nodeSelector: {}}", template: podsOf("Deployment", placed),
			want: []string{"tolerations system [a:*]", "nodeSelector system"},
		},
		"paths that only the template names": {
			template: podsOf("Deployment", placed), want: []string{"tolerations system []", "nodeSelector system"},
		},
		"an agent for all nodes takes no selector": {
			template: podsOf("DaemonSet", placed+", priorityClassName: system-node-critical, volumes: [{name: h, hostPath: {path: /var}}]"),
			want:     []string{"tolerations all-nodes []"}, host: true, priority: true,
		},
		"an agent for GPU nodes that tolerates everything": {
			values:   `{tolerations: [{operator: Exists}], nodeSelector: {nvidia.com/gpu.present: "true"}}`,
			template: podsOf("DaemonSet", placed+", hostPID: true"),
			want:     []string{"tolerations accelerated", "nodeSelector accelerated"}, host: true,
		},
		"a selector that a controller shares with an agent": {
			template: podsOf("Deployment", placed) + podsOf("DaemonSet", placed), want: []string{"tolerations all-nodes []"},
		},
		"a global selector that would hide the chart's": {
			values: "{global: {nodeSelector: {}}, nodeSelector: {disk: ssd}}",
			template: podsOf("Deployment",
				"tolerations: {{ toJson .Values.tolerations }}, "+
					"nodeSelector: {{ toJson (.Values.global.nodeSelector | default .Values.nodeSelector) }}"),
			want: []string{"tolerations system []", "nodeSelector system"},
		},
		"a global selector that the chart merges with each workload's": {
			values: "{global: {nodeSelector: {}}, a: {tolerations: []}, b: {tolerations: []}}",
			template: "{{ range list .Values.a .Values.b }}\n" + podsOf("Deployment", "tolerations: {{ toJson .tolerations }}, "+
				"nodeSelector: {{ toJson (merge ($.Values.global.nodeSelector | default dict) (.nodeSelector | default dict)) }}") + "{{ end }}",
			want: []string{"a.tolerations system []", "b.tolerations system []", "a.nodeSelector system", "b.nodeSelector system"},
		},
		"a flag that tolerates every taint in place of the list": {
			values: "{tolerateAllTaints: true, tolerations: []}",
			template: podsOf("DaemonSet",
				"tolerations: {{ if .Values.tolerateAllTaints }}[{operator: Exists}]{{ else }}{{ toJson .Values.tolerations }}{{ end }}"),
			want: []string{"tolerations all-nodes []"},
		},
		"a schema that refuses one candidate": {
			values: "{tolerations: []}", schema: `{"properties": {"tolerations": {}}, "additionalProperties": false}`,
			template: podsOf("Deployment", placed), want: []string{"tolerations system []"},
		},
		"a custom resource": {
			values: "{pool: {extraTolerations: [{key: a, operator: Exists}]}}",
			template: `{apiVersion: example.com/v1, kind: Pool, metadata: {name: p},
  spec: {podTolerations: {{ toJson .Values.pool.extraTolerations }}, nodeSelector: {{ toJson .Values.pool.nodeSelector }} }}`,
			want: []string{"pool.extraTolerations system [a:*]", "pool.nodeSelector system"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"values.yaml": test.values, "templates/all.yaml": test.template}
			if test.schema != "" {
				files["values.schema.json"] = test.schema
			}
			widgetChart(t, files)
			got := finishEntry(t, "widget", bareWidget).Traits
			assert.Equal(t, test.want, describePaths(got.Rules))
			assert.Equal(t, test.host, got.HostAccess)
			assert.Equal(t, test.priority, got.CriticalPriority)
		})
	}
}

func TestLintFailsOnAWarningOnlyWhenStrict(t *testing.T) {
	widgetChart(t, map[string]string{"templates/all.yaml": podsOf("Deployment", placed)})
	testenv.Write(t, "registry.yaml", registryHeader+bareWidget+"    values: {nodeSelecter: {a: b}}\n"+
		"    nodeScheduling: {system: {tolerationPaths: [tolerations]}, baseTolerations: {tolerations: []}}\n")
	out := clitest.Run(t, 0, "recipe lint --registry registry.yaml").Out
	assert.Contains(t, out, "widget: no-selector-path: Deployment/widget (warning)")
	assert.Contains(t, out, "widget: unused-value: nodeSelecter.a (warning)")
	clitest.Run(t, 1, "recipe lint --strict --registry registry.yaml")
}
