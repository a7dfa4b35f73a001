package siteedit

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/pkg/site"
)

// addSecretValue also drops a value that the site had there in clear, so that one command moves it to a Secret.
func addSecretValue(e *editor, arg string) (string, error) {
	name, assignment, hasComponent := values.CutComponent(arg)
	path, reference, hasReference := strings.Cut(assignment, "=")
	if !hasComponent || !hasReference {
		return "", errors.New("write it as COMPONENT:PATH=SECRET/KEY")
	}
	c, err := e.bundle.Component(name)
	if err != nil {
		return "", err
	}
	secret, err := flux.ParseSecretValue(path, reference)
	if err != nil {
		return "", err
	}
	values.Put(&e.site.SecretValues, c.Name, secret.Path, reference)
	values.Delete(e.site.Values[c.Name], secret.Path)
	return c.Name + ":" + secret.Path.String(), nil
}

func removeSecretValue(e *editor, arg string) (bool, error) {
	name, assignment, ok := values.CutComponent(arg)
	if !ok {
		return false, errors.New("write it as COMPONENT:PATH-")
	}
	text, reference, hasReference := strings.Cut(assignment, "=")
	path, err := values.ParsePath(text)
	if err != nil {
		return false, err
	}
	byPath := e.site.SecretValues[e.bundle.NameOf(name)]
	current, found := byPath[path.String()]
	if !found || hasReference && current != reference {
		return false, nil
	}
	delete(byPath, path.String())
	return true, nil
}

func listSecretValues(s site.Site) (out []string) {
	for _, component := range slices.Sorted(maps.Keys(s.SecretValues)) {
		for _, path := range slices.Sorted(maps.Keys(s.SecretValues[component])) {
			out = append(out, component+":"+path+"="+s.SecretValues[component][path])
		}
	}
	return out
}
