package chart

import (
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// CRD parses the document as a CustomResourceDefinition, without the descriptions. They are most of the text and of the time to parse it.
func (d *Doc) CRD() (*apiextensionsv1.CustomResourceDefinition, error) {
	var text strings.Builder
	skipBelow := -1
	for line := range strings.Lines(d.Text) {
		content := strings.TrimLeft(line, " ")
		indent := len(line) - len(content)
		if skipBelow >= 0 && (indent > skipBelow || strings.TrimSpace(content) == "") {
			continue
		}
		skipBelow = -1
		// Only a block of text is sure to be prose: a field that is called description has a map.
		if strings.HasPrefix(content, "description: |") || strings.HasPrefix(content, "description: >") {
			skipBelow = indent
			line = line[:indent] + "description: omitted\n"
		}
		text.WriteString(line)
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal([]byte(text.String()), &crd); err != nil {
		return nil, fmt.Errorf("rendered %s: not a valid CustomResourceDefinition: %w", d.Template, err)
	}
	return &crd, nil
}

// Definitions returns the CRDs in the document, by the kind that each defines. It parses only what a glance cannot tell.
func (d *Doc) Definitions() map[schema.GroupKind]*Doc {
	if d.IsCRD() {
		if kind, _ := scanCRD(d.Text); kind.Group != "" && kind.Kind != "" {
			return map[schema.GroupKind]*Doc{kind: d}
		}
	}
	found := map[schema.GroupKind]*Doc{}
	objects, _ := d.Objects() // what does not parse defines nothing
	for _, o := range objects {
		if o.Kind() == "CustomResourceDefinition" {
			found[schema.GroupKind{Group: o.Text("spec", "group"), Kind: o.Text("spec", "names", "kind")}] = FromObject(o)
		}
	}
	return found
}
