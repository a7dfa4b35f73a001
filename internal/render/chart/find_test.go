package chart

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/test/testenv"
)

func TestBadChartsInAFolder(t *testing.T) {
	t.Parallel()
	const meta = "apiVersion: v2\nname: a\nversion: 1.0.0\n"
	for _, c := range []struct{ file, text, want string }{
		{"a-1.0.0.tgz", "not an archive", "a-1.0.0.tgz"},
		{"a-1.0.0/values.yaml", "", "Chart.yaml"},
		{"a-v1.0.0/Chart.yaml", strings.Replace(meta, "1.0.0", "2.0.0", 1), "its Chart.yaml says a 2.0.0"},
		{"a-1.0.0/Chart.yaml", meta + "dependencies: [{name: b}]", "it lacks its subchart b"},
	} {
		dir := t.TempDir()
		testenv.Write(t, filepath.Join(dir, c.file), c.text)
		_, err := (&Finder{Dirs: []string{dir}, Offline: true}).Find(t.Context(), componentspec.Chart{Name: "a", Version: "1.0.0"})
		assert.ErrorContains(t, err, c.want)
		assert.NotErrorIs(t, err, ErrUnavailable)
	}
}
