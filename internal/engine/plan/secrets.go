package plan

import (
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/flux"
)

const (
	// MissingSecret is a Secret, or a key of one, that is not there.
	MissingSecret finding.Kind = "missing-secret"
	// MisreadSecret is a Secret's text that Flux turns into another value.
	MisreadSecret finding.Kind = "misread-secret"
)

// Secret is one that a release takes values from. Data is nil if it does not exist.
type Secret struct {
	Data      map[string][]byte
	Forbidden bool
}

// chooseLiterals has Flux take each value from a Secret as it is, where it can. A release keeps that once it has it.
func (p *planner) chooseLiterals() {
	if p.comparesExport() {
		return
	}
	p.Stack = p.Stack.WithLiterals(func(c desired.Component, v flux.SecretValue) bool {
		reads, literally := v.ReadBy(flux.ReadRelease(p.observed.Objects[c.Filled.Release.Ref()]))
		if literally || p.request.Scope != Everything || !p.observed.FluxHasLiteral {
			return literally
		}
		if p.observed.Helm != nil {
			if other := p.observed.Helm.Find(c.Component); other != nil && other.Manager != nil {
				adoptedReads, adoptedLiterally := v.ReadBy(*other.Manager)
				reads = reads || adoptedReads && !adoptedLiterally
			}
		}
		// A text that is in use with the escapes or quotes of --set would become another password.
		secret, _ := p.secret(p.Stack.SecretOf(c, v, deployer.Direct))
		text, found := secret.Data[v.Key]
		value, survives := flux.ThroughSet(string(text))
		mayHaveEscapes := !found || survives && value != string(text)
		return !reads || !mayHaveEscapes
	})
}

// checkSecrets refuses an install that would give a chart a wrong value.
func (p *planner) checkSecrets() {
	p.checkPullSecret()
	p.Findings = append(p.Findings, missingSecrets(p.Stack, deployer.Direct, p.secret)...)
	for _, f := range misreadSecrets(p.Stack, deployer.Direct, p.observed.FluxHasLiteral, p.secret) {
		p.refuse(hint.Errorf("%s", f.Message).WithHint("%s", f.Fix.Advice))
	}
}

// secretReader returns a Secret, and whether the cluster has answered for it yet.
type secretReader func(object.Ref) (Secret, bool)

// CheckSecrets finds what would be wrong with the values that tool is to read from Secrets, once the stack is applied.
func CheckSecrets(st *desired.Stack, tool deployer.Tool, observed Observed) []finding.Finding {
	read := func(ref object.Ref) (Secret, bool) { return observed.Secrets[ref], true }
	findings := missingSecrets(st, tool, read)
	getsLiterals := observed.FluxHasLiteral && tool.Name == deployer.Direct.Name // see chooseLiterals
	if !tool.MakesHelmReleases() || getsLiterals {
		return findings
	}
	return append(findings, misreadSecrets(st, tool, observed.FluxHasLiteral, read)...)
}

func missingSecrets(st *desired.Stack, tool deployer.Tool, read secretReader) (findings []finding.Finding) {
	for _, c := range st.Components {
		for _, v := range c.SecretValues {
			ref := st.SecretOf(c, v, tool)
			name := c.Name + ":" + v.Path.String()
			secret, answered := read(ref)
			_, found := secret.Data[v.Key]
			switch {
			case !answered, found:
			case secret.Forbidden:
				f := finding.Warningf(NotChecked, "aicr may not read %s, and could not check the value for %s", ref, name)
				findings = append(findings, f.About(c.Name, name))
			default:
				f := finding.Errorf(MissingSecret, "%s is neither installed nor upgraded until there is a %s with the key %s", c.Name, ref, v.Key)
				f.Fix = finding.Advise("add that key to it, or correct --set-secret %s", name)
				if secret.Data == nil {
					f.Fix = finding.Advise("create it with %s, or correct --set-secret %s", sitecheck.CreateSecret(ref, v.Key), name)
				}
				if hasManifestFor(st, ref) {
					f = f.As(finding.Warning)
				}
				findings = append(findings, f.About(c.Name, name))
			}
		}
	}
	return findings
}

// hasManifestFor reports whether the stack has an object with a Secret's name, which may be that Secret or bring it about.
func hasManifestFor(st *desired.Stack, secret object.Ref) bool {
	return slices.ContainsFunc(st.Components, func(c desired.Component) bool {
		return slices.ContainsFunc(c.Filled.Manifests, func(o object.Object) bool {
			return o.Name() == secret.Name && o.Ref().Namespace == secret.Namespace
		})
	})
}

func misreadSecrets(st *desired.Stack, tool deployer.Tool, fluxHasLiteral bool, read secretReader) (findings []finding.Finding) {
	const escape = `in the Secret, put a \ before each comma, each \ and a leading {, and quotes around a number, true, false or null`
	way := "upgrade to Flux 2.9 and run aicr install, which needs permission to get Flux's CRD to see that"
	if tool.Name != deployer.Direct.Name {
		way = "with Flux 2.9, set flux.literalSecrets: true in the site file"
	} else if fluxHasLiteral {
		way = "run aicr install"
	}
	for _, c := range st.Components {
		for _, v := range c.SecretValues {
			ref := st.SecretOf(c, v, tool)
			secret, _ := read(ref)
			text, found := secret.Data[v.Key]
			if _, survives := flux.ThroughSet(string(text)); found && !survives && !v.Literal {
				name := c.Name + ":" + v.Path.String()
				f := finding.Errorf(MisreadSecret, "Flux would misread the key %s of %s as %s, since it passes the text through Helm's --set",
					v.Key, ref, name)
				findings = append(findings, f.About(c.Name, name).WithFix(finding.Advise(escape+"; or %s", way)))
			}
		}
	}
	return findings
}

// checkRecordedSecrets is checkSecrets for a stack as it runs. A script reads its Secrets only while it runs.
func (p *planner) checkRecordedSecrets() {
	if tool := p.observed.Record.Deployer(); tool.MakesHelmReleases() {
		misread := misreadSecrets(p.Stack, tool, p.observed.FluxHasLiteral, p.secret)
		p.Findings = slices.Concat(p.Findings, missingSecrets(p.Stack, tool, p.secret), misread)
	}
}

// secret asks for one that has not been read yet.
func (p *planner) secret(ref object.Ref) (secret Secret, answered bool) {
	secret, answered = p.observed.Secrets[ref]
	if !answered && !slices.Contains(p.Questions.Secrets, ref) {
		p.Questions.Secrets = append(p.Questions.Secrets, ref)
	}
	return secret, answered
}

func (p *planner) checkPullSecret() {
	name := p.Stack.Site.Images.PullSecret
	var missing, unread []string
	for _, namespace := range p.Stack.PullSecretNamespaces() {
		switch secret, answered := p.secret(object.Secret.In(namespace, name)); {
		case secret.Forbidden:
			unread = append(unread, namespace)
		case answered && secret.Data == nil:
			missing = append(missing, namespace)
		}
	}
	if len(unread) > 0 {
		p.report(finding.Warningf(NotChecked, "aicr may not read the pull secret %s, and could not check that it is in %s", name, unread))
	}
	if len(missing) > 0 {
		f := finding.Warningf(MissingSecret, "the pull secret %s is not in %s, so pods there pull without it", name, missing)
		p.report(f.WithFix(finding.Advise("create it in each, with kubectl create secret docker-registry")))
	}
}
