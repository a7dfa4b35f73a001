package yamlfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
)

func TestScalars(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ text, want string }{
		{
			"{enabled: no, quoted: 'no', mode: 0644, ratio: 0.90, day: 2026-01-02}",
			`{"day":"2026-01-02","enabled":false,"mode":420,"quoted":"no","ratio":0.9}`,
		},
		{
			"nodeSelector: {a: true, b: no, c: 1.10, d: 007, e: null}",
			`{"nodeSelector":{"a":"true","b":"no","c":"1.10","d":"007","e":null}}`,
		},
		{
			"tolerations: [{key: 1, value: yes, tolerationSeconds: 5}]",
			`{"tolerations":[{"key":"1","tolerationSeconds":5,"value":"yes"}]}`,
		},
		{
			"{env: [{name: A, value: 007}], podLabels: {enabled: false, tier: 1.0}}",
			`{"env":[{"name":"A","value":"007"}],"podLabels":{"enabled":false,"tier":"1.0"}}`,
		},
		{
			"{tag: 1.10, version: 2, big: 9007199254740993, on: 1}",
			`{"big":9007199254740993,"on":1,"tag":"1.10","version":2}`,
		},
		{
			"huge: 123456789012345678901234567890",
			`{"huge":123456789012345678901234567890}`,
		},
	} {
		var got values.Map
		require.NoError(t, Reader{}.Decode([]byte(c.text), &got), c.text)
		assert.Equal(t, c.want, string(values.JSON(got)))
	}
}

func TestErrorsGiveFileAndLine(t *testing.T) {
	t.Parallel()
	bomb := "x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 9; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for _, tc := range []struct{ text, want string }{
		{"name: a\nname: b", `f.yaml:2: duplicate key "name", first used on line 1`},
		{"values:\n  a: 1\n  b: {c: 1, c: 2}", `f.yaml:3: duplicate key "c"`},
		{"values:\n\ta: 1", "f.yaml:2: indented with a tab"},
		{"values:\n  a: 1\n\tb: 2", "f.yaml:3: indented with a tab"},
		{"values:\n\u00a0\u00a0a: 1", "f.yaml:2: a no-break space"},
		{"values:\n  a:\u00a01", "f.yaml:2: a no-break space"},
		{"name:\u00a0a\nlist: []", "f.yaml:1: a no-break space"},
		{"list:\n  -\u00a0a", "f.yaml:2: a no-break space"},
		{"```yaml\nname: a\n```", "f.yaml:1: a Markdown fence"},
		{"// saved today\n{\n\"name\": \"a\"}", "f.yaml:1: // does not start a comment"},
		{"name: a\n---\nname: b", "f.yaml:3: a second document"},
		{"\nnamme: a", `f.yaml:2: unknown field "namme": did you mean "name"?`},
		{"name: [a]", "f.yaml:1: name must be text"},
		{"list: a", "f.yaml:1: list must be a list"},
		{"list:\n  - a\n  -\n", "f.yaml:3: list has an empty entry"},
		{"- a", "f.yaml:1: the document must be a map"},
		{"name: a\nlist: [caf\xe9]", "f.yaml:2: this is not UTF-8"},
		{"values: {a: .inf}", "f.yaml:1: values.a is not a number"},
		{"values: {a: {{ .Values.x }} }", "f.yaml:1: a key must be text"},
		{"values: &a {b: *a}", "f.yaml:1: nested more than 100 levels"},
		{strings.Repeat("[", 20_000), "f.yaml:1: nested more than 100 levels"},
		{bomb, "f.yaml:6: aliases expand to more than 200000 values"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			var out struct {
				Name   string     `json:"name"`
				List   []string   `json:"list"`
				Values values.Map `json:"values"`
			}
			assert.ErrorContains(t, Reader{Name: "f.yaml"}.Decode([]byte(tc.text), &out), tc.want)
		})
	}
}

func TestDecodeKindNamesTheWrongFile(t *testing.T) {
	t.Parallel()
	const header = "apiVersion: aicr/v1\nkind: Site\n"
	for _, tc := range []struct{ text, want string }{
		{"", "f.yaml is empty"},
		{"count: 1", "the file must start with"},
		{"apiVersion: aicr/v1\nkind: Recipe", `its kind is "Recipe"`},
		{"apiVersion: aicr/v2\nkind: Site", "upgrade aicr"},
		{header + "---\na: 1", "a second document"},
		{header + "count: many", "count must be a whole number"},
		{header + "enabled: maybe", "enabled must be true or false"},
		{header + "path: [a]", "path must be text"},
		{header + "path: a..b", "empty key"},
		{header + "<<: 1", "<< can only bring in a map"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			t.Parallel()
			var out struct {
				Header
				Count   int         `json:"count"`
				Enabled bool        `json:"enabled"`
				Path    values.Path `json:"path"`
			}
			assert.ErrorContains(t, Reader{Name: "f.yaml"}.DecodeKind([]byte(tc.text), "Site", &out), tc.want)
		})
	}
}
