package bundler_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/recipe"
)

func TestBuildRefusesASecretInAManifestUnlessItIsAllowed(t *testing.T) {
	t.Parallel()
	login := map[string]any{
		"apiVersion": "v1", "kind": "Secret",
		"metadata":   map[string]any{"name": "login", "namespace": "db"},
		"stringData": map[string]any{"word": "sesame"},
	}
	r := &recipe.Recipe{Name: "r", Components: []recipe.Component{
		{Name: "db", Namespace: "db", Manifests: []string{"Secret/login"}, Values: map[string]any{"Secret/login": login}},
	}}
	_, err := bundler.Build(r, bundler.Options{})
	require.ErrorContains(t, err, "--allow-secret db:Secret/login.stringData.word")
	require.NotContains(t, err.Error(), "sesame")

	_, err = bundler.Build(r, bundler.Options{AllowSecrets: []string{"db:Secret/login"}})
	require.NoError(t, err)
}
