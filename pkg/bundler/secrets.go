package bundler

import (
	"fmt"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/flux"
)

// secrets returns those in the values, the manifests and the platforms that go into the bundle.
func (b *build) secrets() (found []redact.InClear) {
	for _, p := range b.parts {
		found = append(found, redact.Find(p.Name, p.tree)...)
		for _, carried := range b.platforms.carried.Platforms {
			found = append(found, redact.Find(p.Name, carried.Values[p.Name])...)
		}
	}
	return found
}

// refuseSecrets lets a secret pass only if Options.AllowSecrets has it, or if it is stored in the bundle that is reopened.
func (b *build) refuseSecrets(stored []redact.InClear) error {
	found := b.secrets()
	var allowed []redact.Location
	for _, arg := range b.AllowSecrets {
		location, err := redact.ParseLocation(arg)
		if err != nil {
			return fmt.Errorf("--allow-secret: %w", err)
		}
		p, err := b.find(location.Component)
		if err != nil {
			return fmt.Errorf("--allow-secret %s: %w", location, err)
		}
		location.Component = p.Name
		if !location.HasAny(found) {
			return hint.Errorf("--allow-secret %s has no effect: nothing there looks like a secret", location).WithHint("correct it, or drop it")
		}
		allowed = append(allowed, location)
	}
	if refused := redact.Unallowed(found, stored, allowed); len(refused) > 0 {
		return b.secretsError(refused)
	}
	return nil
}

func (b *build) secretsError(refused []redact.Location) error {
	var names, open, fromSecrets, others, allow []string
	for _, l := range refused {
		names = append(names, l.String())
		allow = append(allow, "--allow-secret", l.String())
		value, _ := values.Get(b.byName[l.Component].tree, l.Path)
		_, isList := value.([]any)
		if secret, ok := flux.SuggestSecretValue(l.Component, l.Path); ok && !isList && !componentspec.IsManifestPath(l.Path) {
			open = append(open, "--dynamic", l.String())
			fromSecrets = append(fromSecrets, "--set-secret", l.String()+"="+secret.Reference())
		} else {
			others = append(others, l.String())
		}
	}
	err := hint.Errorf("the bundle would hold in clear what looks like a secret: %s", strings.Join(names, ", "))
	if len(open) > 0 {
		err = err.WithHint("take the value out, and add: %s", report.Command(open...)).
			WithHint("each site then creates the Secret, and adds to aicr install: %s", report.Command(fromSecrets...))
	}
	if len(others) > 0 {
		err = err.WithHint("create a Secret outside the bundle, and refer to it by name in place of %s", strings.Join(others, ", "))
	}
	return err.WithHint("or, if anyone who can read the bundle may see it, add: %s", report.Command(allow...))
}
