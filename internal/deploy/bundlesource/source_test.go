package bundlesource

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/oci"
)

func TestOpenFallsBackToTheDefaultFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	source, err := Open(t.Context(), new(oci.Client), "")
	require.NoError(t, err)
	assert.Nil(t, source)

	require.NoError(t, os.CopyFS(Default, os.DirFS(testenv.Path("testdata", "formats", "v1", "bundle"))))
	source, err = Open(t.Context(), new(oci.Client), "")
	require.NoError(t, err)
	assert.True(t, source.Implied)
	assert.Equal(t, "fleet", source.Name)
	assert.True(t, filepath.IsAbs(source.Reference))
	assert.ErrorContains(t, source.CheckOutside("bundle/out"), "lies in the bundle's folder")
	assert.NoError(t, source.CheckOutside("bundle-out"))
}

func TestCheckPath(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("local.dir", 0o755))
	for _, path := range []string{"bundle", "out/bundle", "./r.example.com/gpu", "local.dir/bundle", "oci://r.example.com/gpu"} {
		assert.NoError(t, CheckPath(path))
	}
	for _, path := range []string{"r.example.com/gpu", "oci:/r.example.com/gpu", "https://r.example.com/gpu"} {
		assert.ErrorContains(t, CheckPath(path), "write oci://r.example.com/gpu", path)
	}
}

func TestABundleThatNobodyNamed(t *testing.T) {
	t.Parallel()
	found := &Source{Origin: Origin{Identity: "a"}, Implied: true}
	for _, c := range []struct {
		name              string
		source            *Source
		inUse             Origin
		standsIn, refused bool
	}{
		{name: "none found", inUse: Origin{Identity: "b"}},
		{name: "none in use", source: found},
		{name: "the same, from a path", source: found, inUse: Origin{Identity: "a", Reference: "/bundle"}},
		{name: "the same, pushed", source: found, inUse: Origin{Identity: "a", Reference: "oci://r/gpu"}, standsIn: true},
		{name: "another", source: found, inUse: Origin{Identity: "b", Reference: "oci://r/gpu"}, refused: true},
		{name: "another that was named", source: &Source{Origin: found.Origin}, inUse: Origin{Identity: "b"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.standsIn, c.source.StandsFor(c.inUse))
			assert.Equal(t, c.refused, c.source.CheckImplied(c.inUse) != nil)
		})
	}
}

func TestOnlyOpenNotesTheSecretsAndBothCheckTheDigests(t *testing.T) {
	const password = "correct-horse-battery"
	dir := filepath.Join(t.TempDir(), "bundle")
	built := fixture.Bundle(t, "", bundler.Options{
		Set:          []string{"gpu-operator:adminPassword=" + password},
		AllowSecrets: []string{"gpu-operator:adminPassword"},
	})
	require.NoError(t, built.Save(dir))
	secrets := new(redact.Secrets)
	ctx := secrets.Into(t.Context())

	source, err := OpenToPassOn(ctx, new(oci.Client), dir)
	require.NoError(t, err)
	assert.Equal(t, built.Identity(), source.Identity)
	assert.Equal(t, password, secrets.Hide(password))

	_, err = Open(ctx, new(oci.Client), dir)
	require.NoError(t, err)
	assert.Equal(t, redact.Hidden, secrets.Hide(password))

	testenv.Write(t, filepath.Join(dir, "gpu-operator", "helmrelease.yaml"), "edited")
	_, err = OpenToPassOn(ctx, new(oci.Client), dir)
	require.ErrorContains(t, err, "does not match its digest")
	_, err = Open(ctx, new(oci.Client), dir)
	require.ErrorContains(t, err, "does not match its digest")
}
