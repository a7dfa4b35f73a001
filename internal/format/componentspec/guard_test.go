package componentspec

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

func TestGuard(t *testing.T) {
	t.Parallel()
	rules := Rules{
		Tolerations: []TolerationPath{{Path: values.Path{"pods"}}, {Path: values.Path{"agent"}, GateExempt: "it hardens the node"}},
		Selectors:   []SelectorPath{{Path: values.Path{"selector"}}},
		Refused:     []Refusal{{Path: values.Path{"dead"}, Reason: "nothing reads it"}},
	}
	for _, c := range []struct{ text, want string }{
		{"{pods: {}, selector: [], agent: [{operator: Exists}]}", ""},
		{"dead: 1", "c:dead: nothing reads it"},
		{"pods: text", "must be a list"},
		{"pods: [text]", "entry 1 must be an object"},
		{"pods: [{kye: a}]", `did you mean "key"`},
		{"pods: [{key: a, effect: Never}]", "entry 1: invalid effect"},
		{"pods: [{operator: Exists}]", `--set-json 'c:pods=[{"effect":"NoSchedule","key":"nvidia.com/gpu","operator":"Exists"}]'`},
		{"extraTolerations: '[{operator: Exists}]'", "passes the gate"},
		{"objects: ['spec: {tolerations: [{operator: Exists}]}']", "passes the gate"},
		{"selector: text", "must be a map of labels"},
		{"selector: {a: 1}", "needs a string"},
		{"selector: {a b: c}", "invalid key"},
	} {
		var tree values.Map
		require.NoError(t, yamlfile.Reader{}.Decode([]byte(c.text), &tree))
		err := rules.Guard("c", tree, nil)
		if c.want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, c.want)
		}
	}
}

func TestTheReplacementIsPartOfTheHint(t *testing.T) {
	t.Parallel()
	err := Rules{}.Guard("c", values.Map{"tolerations": []any{values.Map{"operator": "Exists"}}}, nil)
	assert.ErrorContains(t, err, "--set-json")
	assert.Regexp(t, "not hardened yet$", hint.Cause(err))
}
