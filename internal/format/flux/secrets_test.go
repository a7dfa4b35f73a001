package flux

import (
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
)

func TestThroughSetIsWhatFluxMakesOfAText(t *testing.T) {
	unescape := strings.NewReplacer(`\\`, `\`, `\,`, `,`, `\{`, `{`, `"`, "")
	for _, text := range []string{
		"hunter2", "a=b", "a[0]", "a{b}", "a.b c\n", `a\,b`, `a\\b`, `\{a}`, "a,b", "a,b=c", `a\b`, "{a}", `"{a}"`,
		"1234", `"1234"`, "0123", "1.5", "true", "null", "",
	} {
		t.Run(text, func(t *testing.T) {
			tree := map[string]any{}
			err := chartutil.ReplacePathValue(tree, "p", text)
			value, survives := ThroughSet(text)
			assert.Equal(t, err == nil && len(tree) == 1 && tree["p"] == unescape.Replace(text), survives)
			if survives {
				assert.Equal(t, tree["p"], value)
			}
		})
	}
}

func TestAConditionDoesNotQuoteASecret(t *testing.T) {
	name := types.NamespacedName{Namespace: "flux-system", Name: "login"}
	ref := meta.ValuesReference{Kind: "Secret", Name: "login", ValuesKey: "word"}
	read := func(reason chartutil.ErrValuesRefReason, err error) string {
		message := chartutil.NewErrValuesReference(name, ref, reason, err).Error()
		return Read(object.Object{"status": values.Map{"conditions": []any{values.Map{"type": "Ready", "message": message}}}}).Ready().Message
	}
	assert.NotContains(t, read(chartutil.ErrValueMerge, chartutil.ReplacePathValue(map[string]any{}, "p", "open,sesame")), "sesame")
	assert.Contains(t, read(chartutil.ErrKeyNotFound, nil), "key not found")
	assert.Contains(t, read(chartutil.ErrResourceNotFound, apierrors.NewNotFound(corev1.Resource("secrets"), "login")), "not found")
}
