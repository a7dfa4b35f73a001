package siteedit

import (
	"slices"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/site"
)

// CollectSecrets notes the likely secrets in a site.
func CollectSecrets(secrets *redact.Secrets, s site.Site) {
	secrets.CollectURLs(s.Flux.ChartMirror)
	secrets.Collect(TestTree(s))
	for _, d := range s.Drivers {
		secrets.Collect(d.Spec)
	}
	for component, tree := range s.Values {
		secrets.Public(component)
		secrets.Collect(tree)
	}
}

// SecretsIn returns those that storing a site writes in clear.
// A pool's are at drivers:spec, the test's at test:PATH, and the mirror's at flux:chartMirror.
func SecretsIn(s site.Site) []redact.InClear {
	found := redact.Find("flux", values.Map{"chartMirror": s.Flux.ChartMirror})
	found = append(found, redact.Find(TestComponent, TestTree(s))...)
	for _, d := range s.Drivers {
		found = append(found, redact.Find("drivers", values.Map{"spec": d.Spec})...)
	}
	for component, tree := range s.Values {
		found = append(found, redact.Find(component, tree)...)
	}
	return found
}

// allowance returns the argument of --allow-secret as a site holds it.
func (e *editor) allowance(arg string) (string, error) {
	location, err := redact.ParseLocation(arg)
	location.Component = e.bundle.NameOf(location.Component)
	return location.String(), err
}

func addAllowance(e *editor, arg string) (string, error) {
	text, err := e.allowance(arg)
	e.site.AllowSecrets = append(e.site.AllowSecrets, text)
	return "", err
}

func removeAllowance(e *editor, arg string) (bool, error) {
	text, err := e.allowance(arg)
	return deleteItem(&e.site.AllowSecrets, text), err
}

// allowancesInUse returns the entries of a normalized site's allowSecrets at which it has a secret.
func allowancesInUse(s site.Site) []string {
	if len(s.AllowSecrets) == 0 {
		return nil
	}
	found := SecretsIn(s)
	return slices.DeleteFunc(slices.Clone(s.AllowSecrets), func(text string) bool {
		location, _ := redact.ParseLocation(text)
		return !location.HasAny(found)
	})
}
