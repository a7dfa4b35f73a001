package siteedit

import (
	"errors"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/helm"
)

// addValuesFile lays a file over the site's values. The site keeps the values, and not the file's name.
func addValuesFile(e *editor, arg string) (string, error) {
	name, tree, err := e.flags.readValues(arg)
	if err != nil {
		return "", err
	}
	current, err := e.valuesOf(name)
	if err != nil {
		return "", err
	}
	e.site.Values[e.bundle.NameOf(name)] = values.Merge(current, tree)
	return "", nil
}

// removeValuesFile removes the site's value at each path that the file has.
func removeValuesFile(e *editor, arg string) (found bool, err error) {
	name, tree, err := e.flags.readValues(arg)
	for _, leaf := range values.Leaves(tree) {
		found = values.Delete(e.site.Values[e.bundle.NameOf(name)], leaf) || found
	}
	return found, err
}

// readValues reads the file in COMPONENT:FILE.
func (f *Flags) readValues(arg string) (component string, tree values.Map, err error) {
	component, path, ok := values.CutComponent(arg)
	if !ok {
		return "", nil, errors.New("write it as COMPONENT:FILE, like gpu-operator:values.yaml")
	}
	data, err := f.readFile(path)
	if err != nil {
		return "", nil, err
	}
	if err := (yamlfile.Reader{Name: path}).Decode(data, &tree); err != nil {
		return "", nil, err
	}
	if len(tree) == 0 {
		return "", nil, hint.Errorf("the file has no values").WithHint("drop the flag")
	}
	return component, tree, helm.CheckNotWrapped(tree)
}
