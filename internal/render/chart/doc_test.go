package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const widgetCRD = `kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  names:
    kind: "Widget"
  versions:
  - additionalPrinterColumns:
    - name: Age
    name: v1 # the first
  - name: v2
`

func TestSplitLeavesOutEmptyDocuments(t *testing.T) {
	t.Parallel()
	docs := split("crds.yaml", "# first\n---\n"+widgetCRD+"---\n")
	require.Len(t, docs, 1)
	assert.True(t, docs[0].IsCRD())
	crd, err := docs[0].CRD()
	require.NoError(t, err)
	assert.Equal(t, "widgets.example.com", crd.Name)
}

func TestABrokenCRDNamesItsTemplate(t *testing.T) {
	t.Parallel()
	_, err := split("crds.yaml", "spec: {versions: 1}")[0].CRD()
	assert.ErrorContains(t, err, "rendered crds.yaml: not a valid CustomResourceDefinition")
}

func TestAPIsAreReadFromTemplatesToo(t *testing.T) {
	t.Parallel()
	want := []string{"example.com/v1", "example.com/v1/Widget", "example.com/v2", "example.com/v2/Widget"}
	assert.Equal(t, want, scanAPIs(widgetCRD))
	assert.Equal(t, want, scanAPIs("{{- if .Values.crds }}\n"+widgetCRD+"{{- end }}\n"))
}

func FuzzSplit(f *testing.F) {
	f.Add("a: 1\n--- # two\nkind: B\nspec:\n  - properties:\n      c:\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, doc := range split("t", text) {
			require.Contains(t, text, doc.Text)
			require.NotContains(t, doc.Text, "\n---")
			scanAPIs(doc.Text)
		}
	})
}
