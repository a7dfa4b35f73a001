package sitecheck

import (
	"errors"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/pkg/site"
)

const (
	// SecretInClear is a likely secret that a record or an export would show.
	SecretInClear finding.Kind = "secret-in-clear"
	// UnusedAllowance is an entry of allowSecrets at which the site has no secret.
	UnusedAllowance finding.Kind = "unused-allowance"
)

// InClear judges storing the site of st for tool. Each finding is an error. What one of the stored sites holds already passes.
func InClear(st *desired.Stack, tool deployer.Tool, stored ...site.Site) (findings []finding.Finding) {
	var storedSecrets []redact.InClear
	var storedAllowances []string
	for _, s := range stored {
		storedSecrets = append(storedSecrets, siteedit.SecretsIn(s)...)
		storedAllowances = append(storedAllowances, s.AllowSecrets...)
	}
	found := siteedit.SecretsIn(st.Site)
	var allowed []redact.Location
	for _, text := range st.Site.AllowSecrets {
		location, _ := redact.ParseLocation(text) // normalizing the site has checked it
		allowed = append(allowed, location)
		if !location.HasAny(found) && !slices.Contains(storedAllowances, text) {
			f := finding.Errorf(UnusedAllowance, "the site allows a secret at %s, and has no value there that looks like one", text)
			findings = append(findings, f.About("", text).
				WithFix(finding.Advise("correct or drop that --allow-secret, or that entry of the site file's allowSecrets")))
		}
	}
	refused := redact.Unallowed(found, storedSecrets, allowed)
	if len(refused) == 0 {
		return findings
	}
	// One finding has them all, as a fix for only some would be refused again.
	f := finding.Errorf(SecretInClear, "the site would store in clear what looks like a secret: %s", names(refused))
	return append(findings, f.About("", names(refused)...).WithFix(secretsFix(st, tool, refused)))
}

// ErrInClear is in the chain of RefuseInClear's error.
var ErrInClear = errors.New("the site is refused, and nothing was written")

// RefuseInClear is InClear for a command that is about to write.
func RefuseInClear(st *desired.Stack, tool deployer.Tool, stored ...site.Site) error {
	if findings := InClear(st, tool, stored...); len(findings) > 0 {
		return &finding.ExplainedError{Err: ErrInClear, Findings: findings, Refused: true}
	}
	return nil
}

// BundledSecrets says which of the bundle's secrets go to place with it. Whoever built the bundle has allowed them.
func BundledSecrets(st *desired.Stack, place string) []finding.Finding {
	var found []redact.InClear
	for _, c := range st.Components {
		tree, _ := c.Bundled.Tree() // desired.New has read it
		found = append(found, redact.Find(c.Name, tree)...)
	}
	if len(found) == 0 {
		return nil
	}
	paths := names(redact.Unallowed(found, nil, nil))
	f := finding.Warningf(SecretInClear, "the bundle holds in clear what looks like a secret, and so does %s: %s", place, paths)
	return []finding.Finding{f.About("", paths...)}
}

func names(locations []redact.Location) (out []string) {
	for _, l := range locations {
		out = append(out, l.String())
	}
	return out
}

// secretsFix takes each value from a Secret where tool can do that, and allows the others.
func secretsFix(st *desired.Stack, tool deployer.Tool, refused []redact.Location) finding.Fix {
	fix := finding.Install()
	var inClear []string
	var steps []finding.Message
	for _, l := range refused {
		secret, ok := flux.SuggestSecretValue(l.Component, l.Path)
		if !ok || tool.Name == deployer.ArgoCD.Name || !takesSecret(st, l.Component, secret) {
			if l.Component == siteedit.TestComponent && st.Site.Test != nil {
				steps = append(steps, finding.Messagef("have the test's Job read %s from a Secret, with valueFrom.secretKeyRef, "+
					"or the command below stores it in clear", l.String()))
			} else {
				inClear = append(inClear, l.String())
			}
			fix.InstallFlags = append(fix.InstallFlags, finding.Flag{Name: "--allow-secret", Value: l.String()})
			continue
		}
		create := CreateSecret(st.SecretOf(*st.Component(l.Component), secret, tool), secret.Key)
		steps = append(steps, finding.Messagef("first put %s in a Secret: %s", l.String(), create))
		fix.InstallFlags = append(fix.InstallFlags, finding.Flag{Name: "--set-secret", Value: l.String() + "=" + secret.Reference()})
	}
	if len(inClear) > 0 {
		steps = append(steps, finding.Messagef("no Secret can supply %s: give the chart a Secret's name in its place, "+
			"or the command below stores it in clear", inClear))
	}
	fix.Advice = finding.Messagef("a site file says the same under secretValues; --allow-secret COMPONENT:PATH, or allowSecrets there, " +
		"stores a value in clear")
	for _, step := range slices.Backward(steps) {
		fix.Advice = finding.Messagef("%s\n%s", step, fix.Advice)
	}
	return fix
}

// CreateSecret is the command that creates a Secret from a file, so that no shell's history has its text.
func CreateSecret(ref object.Ref, key string) finding.Command {
	return finding.Command{"kubectl", "create", "secret", "generic", ref.Name, "-n", ref.Namespace, "--from-file", key + "=FILE"}
}

// takesSecret reports whether the site still fills its bundle with one value moved to a Secret.
func takesSecret(st *desired.Stack, component string, secret flux.SecretValue) bool {
	moved, err := st.Site.Normalized()
	value, _ := values.Get(moved.Values[component], secret.Path)
	if _, isList := value.([]any); err != nil || isList || st.Component(component) == nil {
		return false
	}
	values.Delete(moved.Values[component], secret.Path)
	values.Put(&moved.SecretValues, component, secret.Path, secret.Reference())
	_, err = site.Fill(st.Bundle, moved)
	return err == nil
}
