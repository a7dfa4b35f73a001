package recipe

import (
	"bytes"
	"cmp"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

var templateFuncs = sync.OnceValue(func() template.FuncMap {
	funcs := sprig.HermeticTxtFuncMap()
	funcs["toYaml"] = func(v any) string { return strings.TrimSuffix(string(yamlfile.Marshal(v)), "\n") }
	return funcs
})

// renderManifests turns NVIDIA's manifest templates into plain objects, once, with the recipe's values.
func (d *draft) renderManifests(names, dirs []string, l *loaded) error {
	e := d.entry
	scope := values.Map{
		"Values":  values.Map{e.Name: values.DeepCopy(d.values)},
		"Release": values.Map{"Name": e.Name, "Service": "aicr", "Namespace": d.targetNamespace()},
		"Chart":   values.Map{"Name": cmp.Or(e.Helm.chartName(), e.Name), "Version": cmp.Or(d.version, "0.1.0")},
	}
	var added []object.Object
	for _, name := range names {
		file, err := findIn(dirs, name)
		if err != nil {
			return err
		}
		reader, data, err := file.read()
		if err != nil {
			return err
		}
		var rendered bytes.Buffer
		tmpl, err := template.New(name).Funcs(templateFuncs()).Option("missingkey=zero").Parse(string(data))
		if err == nil {
			err = tmpl.Execute(&rendered, scope)
		}
		if err != nil {
			return hint.Wrap(err).WithHint("replace the template with plain objects")
		}
		objects, err := object.Read(reader, bytes.ReplaceAll(rendered.Bytes(), []byte("<no value>"), nil))
		if err != nil {
			return err
		}
		if bytes.Contains(data, []byte(".Values")) {
			l.warnings.renderedOnce = append(l.warnings.renderedOnce, e.Name)
		}
		added = append(added, objects...)
	}
	for _, o := range added {
		// No Helm release carries these objects, and Argo CD would take the annotations for hooks of its own.
		for _, hook := range []string{"helm.sh/hook", "helm.sh/hook-weight", "helm.sh/hook-delete-policy"} {
			values.Delete(o, values.Path{"metadata", "annotations", hook})
		}
	}
	if e.Helm.DefaultRepository == "" {
		d.values = nil // only the templates read them
		d.entry.NodeScheduling = nodeScheduling{}
		d.off = d.off || len(added) == 0
	}
	return d.addObjects(added)
}
