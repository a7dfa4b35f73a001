package plan

import (
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/flux"
)

// MissingSecret is a value whose Secret or key is not there. Another controller may be about to make it.
const MissingSecret finding.Kind = "missing-secret"

// Secret is one that a release takes values from. Data is nil if it does not exist.
type Secret struct {
	Data      map[string][]byte
	Forbidden bool
}

// checkSecrets looks at each value that Flux is to read from a Secret.
func (p *planner) checkSecrets() {
	p.checkPullSecret()
	for _, c := range p.Stack.Components {
		for _, v := range c.SecretValues {
			ref, name := object.Secret.In(p.Stack.Namespace, v.Secret), c.Name+":"+v.Path.String()
			secret, answered := p.secret(ref)
			text, found := secret.Data[v.Key]
			switch {
			case !answered:
			case secret.Forbidden:
				p.report(finding.Warningf(NotChecked, "aicr may not read %s, and could not check the value for %s", ref, name).About(c.Name, name))
			case !found:
				f := finding.Warningf(MissingSecret, "Flux neither installs nor upgrades %s until there is a %s with the key %s", c.Name, ref, v.Key)
				p.report(f.About(c.Name, name).WithFix(finding.Advise("create it, or correct --set-secret %s", name)))
			case !flux.SurvivesTargetPath(string(text)):
				p.refuse(hint.Errorf("Flux would misread the key %s of %s as %s, since it passes the value through Helm's --set", v.Key, ref, name).
					WithHint(`in the Secret, put a \ before each comma, each \ and a leading {`))
			}
		}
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
