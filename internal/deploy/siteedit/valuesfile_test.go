package siteedit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/test/testenv"
)

func TestValuesFiles(t *testing.T) {
	b := agentBundle(t)
	t.Chdir(t.TempDir())
	testenv.Write(t, "one.yaml", "{a: 1, b: 1, c: 1}")
	testenv.Write(t, "two.yaml", "{b: 2, c: 2}")
	recorded := apply(t, b, "--set agent:a=0,d=0", "--set agent:c=3 --values agent:one.yaml --values ag:two.yaml")
	assert.Equal(t, map[string]any{"a": int64(1), "b": int64(2), "c": int64(3), "d": int64(0)}, recorded.Site.Values["agent"])

	testenv.Write(t, "empty.yaml", "{}")
	testenv.Write(t, "wrapped.yaml", "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease}")
	for _, tc := range []struct{ arg, want string }{
		{"one.yaml", "write it as COMPONENT:FILE"},
		{"absent:one.yaml", "absent"},
		{"agent:absent.yaml", "absent.yaml"},
		{"agent:empty.yaml", "the file has no values"},
		{"agent:wrapped.yaml", "a whole HelmRelease"},
	} {
		t.Run(tc.arg, func(t *testing.T) {
			_, err := parse("--values "+tc.arg).Apply(siteedit.Recorded{}, b)
			assert.ErrorContains(t, err, tc.want)
		})
	}
}
