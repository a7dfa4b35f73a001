package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/format/schemas"
	"aicr.example/aicr/pkg/site"
)

const (
	recipePath   = "recipe.yaml"
	workflowPath = ".github/workflows/aicr.yaml"
	ignorePath   = ".gitignore"

	canaryWave = "canary"
	restWave   = "rest"
	canarySoak = 5 * time.Minute
)

var (
	//go:embed workflow.yaml
	workflow string
	//go:embed example
	example embed.FS
)

// fleetFiles returns by path those that come from the clusters.
func fleetFiles(draft *recipeFile, clusters []*cluster, canary *cluster) (map[string][]byte, error) {
	var sites []site.Site
	for _, c := range clusters {
		sites = append(sites, c.site)
	}
	shared, rests, err := siteedit.Split(sites)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{
		recipePath:           withHeader("recipe", "What every cluster runs. dynamic is what a site may set.", yamlfile.Marshal(draft)),
		sitePath(sharedName): withHeader("site", "What all clusters share. Each one's own file is laid over this.", shared.Marshal()),
	}
	list := fleetfile.Fleet{Header: yamlfile.Header{APIVersion: yamlfile.APIVersion, Kind: "Fleet"}}
	list.Waves = []fleetfile.Wave{{Name: canaryWave, Select: "stage=" + canaryWave}}
	if len(clusters) > 1 {
		list.Waves[0].Soak = fleetfile.Duration(canarySoak)
		list.Waves = append(list.Waves, fleetfile.Wave{Name: restWave})
	}
	for i, c := range clusters {
		entry := c.Cluster
		if c == canary {
			entry.Labels = map[string]string{"stage": canaryWave}
		}
		list.Clusters = append(list.Clusters, entry)
		files[sitePath(c.Name)] = withHeader("site", "What only "+c.Name+" has.", rests[i].Marshal())
		files[c.Snapshot] = c.snapshot.Encode(c.Snapshot)
	}
	const about = "The clusters, and the waves in which they get a change. The canary is the one with the fewest GPU nodes."
	files[fleetfile.Default] = withHeader("fleet", about, yamlfile.Marshal(list))
	return files, nil
}

// withHeader puts before a file the line by which an editor finds its schema, and one that says what it is for.
func withHeader(kind, about string, content []byte) []byte {
	schema := schemaPath(kind)
	if kind == "site" {
		schema = "../" + schema
	}
	return fmt.Appendf(nil, "# yaml-language-server: $schema=%s\n# %s\n%s", schema, about, content)
}

func schemaPath(kind string) string { return "schemas/" + kind + ".schema.json" }

func writeExample(options Options) (*Report, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(example, "example", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(path, "example/")], err = example.ReadFile(path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	out := &Report{Next: []string{options.bundleCommand(), "aicr fleet check ./bundle"}}
	f := finding.Notef(Example, "there is no current context, so this is an example with two imagined clusters")
	out.Add(f.WithFix(finding.Advise("for your own, run aicr init --context NAME in an empty folder")))
	return out, out.write(options, files)
}

// write adds the files that every repository has, and creates them all.
func (r *Report) write(options Options, files map[string][]byte) (err error) {
	for _, kind := range []string{"recipe", "site", "fleet"} {
		if files[schemaPath(kind)], err = schemas.Files.ReadFile(kind + ".json"); err != nil {
			return err
		}
	}
	files[workflowPath] = []byte(strings.ReplaceAll(workflow, Options{}.recipeFlags(), options.recipeFlags()))
	if exists(ignorePath) {
		r.Add(finding.Notef(KeptFile, "%s stays as it is; have it list /bundle/ and /bundle-open*/", ignorePath))
	} else {
		files[ignorePath] = []byte("/bundle/\n/bundle-open*/\n")
	}
	r.Files = slices.Sorted(maps.Keys(files))
	if taken := slices.DeleteFunc(slices.Clone(r.Files), func(path string) bool { return !exists(path) }); len(taken) > 0 {
		return hint.Errorf("aicr init overwrites no file, and this folder has %s", report.Some(taken, 4)).
			WithHint("nothing was written; run it in an empty folder, and copy what you need")
	}
	for i, path := range r.Files {
		if err := create(path, files[path]); err != nil {
			for _, written := range r.Files[:i] {
				err = errors.Join(err, os.Remove(written))
			}
			return hint.Wrap(err).WithHint("no file was left behind")
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// create fails on a file that exists, and leaves none that is half written.
func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
