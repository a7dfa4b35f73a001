package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"aicr.example/aicr/internal/base/atomicfile"
	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/pkg/recipe"
)

// LocalChart is a chart that was locked from a folder.
const LocalChart finding.Kind = "local-chart"

// Options are one run's.
type Options struct {
	Recipe *recipe.Recipe
	Path   string
	Finder *chart.Finder
	// Force accepts a chart whose content has changed under the same version.
	Force bool
}

// Report is what the lock now holds for the recipe.
type Report struct {
	Path   string                `json:"path"`
	Charts []componentspec.Chart `json:"charts"`
	finding.Report
}

// Run fetches each chart, and writes its digests. Other recipes in the file stay as they are.
func Run(ctx context.Context, o Options) (*Report, error) {
	result := &Report{Path: o.Path}
	for _, c := range o.Recipe.Components {
		if c.Chart.Name != "" && !slices.Contains(result.Charts, c.Chart) {
			result.Charts = append(result.Charts, c.Chart)
		}
	}
	o.Finder.Fresh = true
	o.Finder.Preload(ctx, result.Charts)
	for i := range result.Charts {
		if err := result.measure(ctx, o.Finder, &result.Charts[i]); err != nil {
			return nil, err
		}
	}

	unlock, err := atomicfile.Lock(ctx, filepath.Dir(o.Path))
	if err != nil {
		return nil, err
	}
	defer unlock()
	file, err := Read(o.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for i, now := range result.Charts {
		switch was, found := file.find(o.Recipe.Name, now); {
		case found && was.Digest == now.Lock.Digest:
			result.Charts[i].Lock.Manifest = cmp.Or(now.Lock.Manifest, was.Manifest)
		case found && !o.Force:
			return nil, hint.Errorf("%s has changed since it was locked: its digest is %s, and %s has %s",
				describe(now), now.Lock.Digest, o.Path, was.Digest).WithHint("find out why; to accept it, add --force")
		}
	}
	if file.Recipes == nil {
		file.Recipes = map[string][]componentspec.Chart{}
	}
	file.Recipes[o.Recipe.Name] = stored(result.Charts)
	return result, atomicfile.Write(o.Path, yamlfile.Marshal(file), 0o644)
}

// stored leaves out how Flux fetches each chart. That is the registry's to say, and a lock holds either way.
func stored(charts []componentspec.Chart) []componentspec.Chart {
	charts = slices.Clone(charts)
	for i := range charts {
		charts[i].PlainVersion = false
	}
	return charts
}

// measure fills in a chart's lock.
func (r *Report) measure(ctx context.Context, finder *chart.Finder, ref *componentspec.Chart) error {
	found, err := finder.Find(ctx, *ref)
	if err != nil {
		return err
	}
	ref.Lock = componentspec.LockOf(found.Archive())
	if found.Path != "" {
		f := finding.Notef(LocalChart, "%s was locked from %s, and was not compared with its repository", ref.Name, found.Path)
		r.Add(f.About("", ref.Name))
		return nil
	}
	if !ref.IsOCI() {
		return nil
	}
	manifest, err := finder.Registry.Remote().Manifest(ctx, ref.URL()+":"+ref.Tag())
	if err != nil {
		return err
	}
	if !manifest.HasLayer(ref.Lock.Digest) {
		return fmt.Errorf("the tag of %s moved while it was read: run this again", describe(*ref))
	}
	ref.Lock.Manifest = manifest.Descriptor.Digest.String()
	return nil
}

// Describe lays the result out.
func (r *Report) Describe(doc *report.Doc) {
	var rows [][]string
	for _, c := range r.Charts {
		pinned := "only in a mirror"
		switch {
		case c.PlainVersion:
			pinned = "no"
		case c.Lock.Manifest != "":
			pinned = "yes"
		}
		rows = append(rows, []string{c.Name, c.Version, fmt.Sprintf("%.19s", c.Lock.Digest), pinned})
	}
	doc.Table([]string{"chart", "version", "chart digest", "pinned by Flux"}, rows)
	doc.Text("Written to " + r.Path + ". Commit it with the recipe.")
}
