package componentspec

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/scheduling"
)

// Parameter is a pod label that a site chooses once, and that several values or manifests need.
// It is the only text substitution there is, and a valid label needs no escaping in YAML or PromQL.
type Parameter struct {
	Name string `json:"name"`
	// Default is KEY=VALUE.
	Default string `json:"default"`
	// Uses holds, for each path that mentions the parameter, its value before substitution.
	Uses []Use `json:"uses"`
}

// Use is one value that mentions a parameter.
type Use struct {
	Path     values.Path `json:"path"`
	Template any         `json:"template"`
}

// TakeParameters fills each parameter's label into tree, and returns the parameters. A value of a parameter's name takes the place
// of its default, and leaves the tree.
func TakeParameters(defaults map[string]string, tree values.Map) (parameters []Parameter, err error) {
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		label := defaults[name]
		if v, set := tree[name]; set {
			label = fmt.Sprint(v)
			delete(tree, name)
		}
		parameter, err := NewParameter(name, label, tree)
		if err != nil {
			return nil, err
		}
		parameters = append(parameters, parameter)
	}
	return parameters, FillParameters(parameters, nil, tree)
}

// NewParameter finds where tree mentions $(name.key), $(name.value) or $(name.promql).
func NewParameter(name, label string, tree values.Map) (Parameter, error) {
	p := Parameter{Name: name, Default: label}
	for _, leaf := range values.Leaves(tree) {
		if v, _ := values.Get(tree, leaf); strings.Contains(string(values.JSON(v)), "$("+name+".") {
			p.Uses = append(p.Uses, Use{leaf, v})
		}
	}
	if len(p.Uses) == 0 {
		return p, hint.Errorf("nothing uses the label parameter %s", name).
			WithHint("write $(%[1]s.key), $(%[1]s.value) or $(%[1]s.promql) in a value or manifest, or remove it", name)
	}
	return p, nil
}

var (
	notInMetricLabel = regexp.MustCompile(`[^a-zA-Z0-9_]`)
	wordStart        = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

// FillParameters writes each use into tree, with the chosen labels, or else the defaults, in place of the parameters.
func FillParameters(parameters []Parameter, chosen, tree values.Map) error {
	var pairs []string
	for _, p := range parameters {
		label := p.Default
		if v, ok := chosen[p.Name]; ok {
			label = fmt.Sprint(v)
		}
		selector, err := scheduling.ParseSelector(label)
		if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		key, value, _ := strings.Cut(selector.Pairs()[0], "=")
		if len(selector) != 1 || value == "" {
			return fmt.Errorf("%s: %q must be one label with a value, like role=inference", p.Name, label)
		}
		// kube-state-metrics names a label's series label in snake case.
		metricLabel := strings.ToLower(wordStart.ReplaceAllString(notInMetricLabel.ReplaceAllString(key, "_"), "${1}_${2}"))
		pairs = append(pairs,
			"$("+p.Name+".key)", key,
			"$("+p.Name+".value)", value,
			"$("+p.Name+".promql)", fmt.Sprintf("label_%s=%q", metricLabel, value))
	}
	replacer := strings.NewReplacer(pairs...)
	for _, p := range parameters {
		for _, use := range p.Uses {
			values.Set(tree, use.Path, values.MapStrings(use.Template, replacer.Replace))
		}
	}
	return nil
}
