package site

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/pkg/bundle"
)

func normalizedSecretValues(byComponent map[string]map[string]string) (out map[string]map[string]string, err error) {
	for component, byPath := range byComponent {
		for text, reference := range byPath {
			secret, err := flux.ParseSecretValue(text, reference)
			if err != nil {
				return nil, fmt.Errorf("%s:%s: %w", component, text, err)
			}
			values.Put(&out, component, secret.Path, reference)
		}
	}
	return out, nil
}

func normalizedAllowances(texts []string) (out []string, err error) {
	for _, text := range texts {
		location, err := redact.ParseLocation(text)
		if err != nil {
			return nil, err
		}
		out = append(out, location.String())
	}
	slices.Sort(out)
	return slices.Compact(out), nil
}

// checkSecretsAlone refuses a path for which the site has both a value and a Secret. A platform's value gives way to a Secret.
func (f *filler) checkSecretsAlone() error {
	s := f.site
	for _, component := range slices.Sorted(maps.Keys(s.SecretValues)) {
		for _, secret := range flux.SecretValues(s.SecretValues[component]) {
			if name := component + ":" + secret.Path.String(); slices.ContainsFunc(values.Leaves(s.Values[component]), secret.Path.Overlaps) {
				return hint.Errorf("the site has both a value and a Secret for %s", name).
					WithHint("drop one, with --unset %s or --set-secret %[1]s-", name)
			}
		}
	}
	return nil
}

// addSecretValues puts a marker in the tree for each of p's values that comes from a Secret.
func (f *filler) addSecretValues(p *part) error {
	for _, secret := range flux.SecretValues(f.site.SecretValues[p.Name]) {
		name := p.Name + ":" + secret.Path.String()
		undo := "--set-secret " + name + "-"
		if err := checkSecretPath(p.Component, secret.Path, p.tree); err != nil {
			return hint.Errorf("%s cannot come from a Secret: %w", name, err).WithHint("to do without it: %s", undo)
		}
		if !values.Covered(p.Placeholders, secret.Path) {
			f.noteBaked("the Secret for "+name+" has nowhere to go: this bundle has no placeholder there", undo, dynamic(name))
		}
		values.Set(p.tree, secret.Path, secret.Marker())
	}
	return nil
}

// checkSecretPath refuses a path whose value aicr must see in order to say where pods go, and one that takes no text.
func checkSecretPath(c bundle.Component, path values.Path, tree values.Map) error {
	rules := c.Scheduling
	key := path[len(path)-1]
	_, isTolerations := rules.TolerationAt(path)
	isSelector := slices.ContainsFunc(rules.Selectors, func(s componentspec.SelectorPath) bool { return s.Path.Overlaps(path) })
	isGuarded := slices.ContainsFunc(rules.Refused, func(r componentspec.Refusal) bool { return r.Path.Overlaps(path) })
	switch {
	case componentspec.IsManifestPath(path) || !c.HasChart():
		return errors.New("it is a field of a manifest, and only a chart's values can")
	case isTolerations || slices.ContainsFunc(path, values.IsTolerationsKey):
		return errors.New("it holds tolerations, and nothing could check that they stop at the gate")
	case isSelector, isGuarded, slices.ContainsFunc(rules.GatePaths, path.Overlaps), key == "enabled":
		return errors.New("it decides which pods run where, and aicr could not check that")
	case slices.Contains([]string{"registry", "repository", "image", "tag", "version"}, key):
		return errors.New("it names an image, and aicr could not say what is pulled or restarted")
	case slices.Contains([]string{"extraObjects", "env"}, key):
		return errors.New("a Secret gives one text, and this takes a list")
	}
	for i := range path {
		value, _ := values.Get(tree, path[:i+1])
		_, isMap := value.(values.Map)
		_, isText := value.(string)
		if isLast := i == len(path)-1; value != nil && (isLast && !isText || !isLast && !isMap) {
			return fmt.Errorf("a Secret gives one text, which does not fit what %s holds", path[:i+1])
		}
	}
	return nil
}
