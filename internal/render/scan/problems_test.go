package scan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/render/chart"
)

func TestProblems(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ metadata, template, want string }{
		{"labels: {a: b, c: null}", "spec: {containers: [{env: [{name: A}]}, {env: [{name: A}]}]}", "^$"},
		{"labels: {a: 1}", "", "invalid label a=1$"},
		{"labels: {a: 1}, annotations: {helm.sh/hook: test}", "", "^$"},
		{"", "metadata: {labels: {v: 1.0.0+" + chart.VersionSuffix + "}}", "set plainVersion"},
		{"", "spec: {initContainers: [{env: [{name: A, value: 1}, {name: A}]}]}", "Job/a sets the variable A twice"},
	} {
		text := fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: a, %s}, spec: {template: {%s}}}", c.metadata, c.template)
		objects, err := object.Read(yamlfile.Reader{Exact: true}, []byte(text))
		require.NoError(t, err)
		var found []string
		for _, f := range Findings(chart.Subject{}, problemsIn("t.yaml", objects[0], nil)) {
			found = append(found, strings.TrimPrefix(f.Message.String(), "t.yaml: "))
		}
		assert.Regexp(t, c.want, strings.Join(found, "\n"), text)
	}
}
