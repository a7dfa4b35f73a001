package componentspec

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/values"
)

func TestTheGateHoldsInText(t *testing.T) {
	t.Parallel()
	const wildcard = "spec:\n  tolerations:\n  - operator: Exists\n"
	for _, c := range []struct {
		name   string
		text   string
		passes bool
	}{
		{"an action in a name", "name: {{ .Release.Name }}-x\n" + wildcard, true},
		{"lines from an include", "labels:\n  a: b\n  {{- include \"labels\" . | nindent 2 }}\n" + wildcard, true},
		{"a comment", "{{/* a: }} \n b */}}\n" + wildcard, true},
		{"branches repeat a key", "{{ if .a }}\nkind: A\n{{ else }}\nkind: B\n{{ end }}\n" + wildcard, true},
		{"branches clash", "a:\n{{ if .a }}\n  b: c\n{{ else }}\n  - d\n{{ end }}\n" + wildcard + "  x: y\n", true},
		{"a later document", "a: [\n---\n" + wildcard, true},
		{"a list of objects", "- spec: {tolerations: [{operator: Exists}]}", true},
		{"JSON", `{"name": "{{ .a }}", "tolerations": [{"operator": "Exists"}]}`, true},
		{"after a computed list", "tolerations: {{- toYaml .a | nindent 2 }}\n  - operator: Exists\n", true},
		{"beside a faulty entry", "tolerations: [{kye: a}, {operator: Exists}]", true},
		{"a computed effect", "tolerations:\n- operator: Exists\n  effect: {{ .e }}\n", true},
		{"a computed operator", "tolerations:\n- operator: {{ .o }}\n", true},
		{"the gate's key", "tolerations:\n- key: skyhook.nvidia.com\n  value: {{ .v | quote }}\n", true},
		{"one of two effects", "tolerations:\n- operator: Exists\n{{if .a}}  effect: NoExecute\n{{else}}  effect: NoSchedule{{end}}", true},
		{"an anchor", "x: &a {operator: Exists}\ntolerations: [{<<: *a}]", true},
		{"a computed key", "tolerations:\n- key: {{ .k }}\n  operator: Exists\n", false},
		{"a wholly computed list", "tolerations:\n  {{- toYaml .Values.tolerations | nindent 2 }}\n", false},
		{"another effect", "a: {{ .a }}\ntolerations: [{operator: Exists, effect: NoExecute}]", false},
		{"an affinity after a list", "a: [\ntolerations:\n- key: a\nmatch:\n- operator: Exists\n", false},
		{"prose about tolerations", "Set tolerations: they matter. {{ unclosed", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			err := Rules{}.Guard("c", values.Map{"extraObjects": []any{c.text}}, nil)
			if c.passes {
				assert.ErrorContains(t, err, "passes the gate")
			} else {
				assert.NoError(t, err)
			}
		})
	}
	list := values.Map{"tolerations": "{{- if .a }}\n- operator: Exists\n{{- end }}"}
	assert.ErrorContains(t, Rules{}.Guard("c", list, nil), "passes the gate")
}

func TestAFieldOfTheWrongTypeIsNamed(t *testing.T) {
	t.Parallel()
	_, err := ReadTolerations([]any{values.Map{"key": "a", "effect": "NoExecute", "tolerationSeconds": "600"}})
	assert.EqualError(t, err, "entry 1: tolerationSeconds must be a whole number without quotes, like 600")
	_, err = ReadTolerations([]any{values.Map{"key": "a", "value": true}})
	assert.ErrorContains(t, err, "value must be a string")
}
