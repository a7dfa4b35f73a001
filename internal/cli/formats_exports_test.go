package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// valuesInExport reads an export's site, and each part of its files that a release's values come from.
func valuesInExport(t *testing.T, dir string) map[string]any {
	t.Helper()
	found := map[string]any{}
	for pattern, path := range map[string]values.Path{
		"site.yaml":          nil,
		"*/values.yaml":      nil,
		"*/defaults.yaml":    {"data"},
		"*/site-values.yaml": {"data"},
		"*/helmrelease.yaml": {"spec", "values"},
		"*/application.yaml": {"spec", "source", "helm", "values"},
	} {
		files, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(t, err)
		for _, file := range files {
			var tree values.Map
			require.NoError(t, yamlfile.Reader{Name: file, Exact: true}.Decode([]byte(testenv.Read(t, file)), &tree))
			found[file], _ = values.Get(tree, path)
		}
	}
	return found
}

func TestAFrozenExportKeepsItsSiteAndValues(t *testing.T) {
	for _, tc := range []struct {
		version, deployer, dir string
		wantFiles              int
	}{
		{"v1", "flux", "export-flux", 10},
		{"v1", "argocd", "export-argocd", 4},
		{"v1", "helm", "export", 4},
		{"v1-extended", "flux", "export", 7},
		{"v1-extended", "argocd", "export-argocd", 3},
		{"v1-extended", "helm", "export-helm", 3},
	} {
		t.Run(tc.version+"/"+tc.deployer, func(t *testing.T) {
			clitest.Workspace(t, "")
			require.NoError(t, os.CopyFS(".", os.DirFS(testenv.Path("testdata", "formats", tc.version))))
			require.NoError(t, os.Mkdir(".git", 0o755))
			want := valuesInExport(t, tc.dir)
			require.Len(t, want, tc.wantFiles)

			// Without its releases' files, the export shows what aicr makes of the stored site alone.
			for file := range want {
				if filepath.Base(file) != "site.yaml" {
					require.NoError(t, os.Remove(file))
				}
			}
			clitest.Run(t, 0, "install bundle.tgz --export "+tc.dir)
			assert.Equal(t, want, valuesInExport(t, tc.dir))
		})
	}
}
