// Package mirror carries a bundle, its signatures, its charts and its images to where a site without internet can reach them.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/atomicfile"
	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/ocirepo"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/pkg/oci"
)

// Report says where everything went.
type Report struct {
	// Reference is the BUNDLE that sites install.
	Reference string `json:"reference"`
	Digest    string `json:"digest"`
	// ChartMirror is the value for the site's flux.chartMirror.
	ChartMirror string   `json:"chartMirror"`
	Charts      []string `json:"charts"`
	// ImageMirror is the value for the site's images.mirror. It is "" for a folder, and without images.
	ImageMirror string          `json:"imageMirror,omitempty"`
	Copied      *ocirepo.Copied `json:"copied,omitempty"`
	finding.Report
}

// Options are one run's.
type Options struct {
	Source *bundlesource.Source
	// To is a folder, or oci://PREFIX.
	To       string
	Renderer chart.Renderer
	Progress command.Progress
	// Force replaces other content.
	Force bool
	// Images copies the images that Clusters pull, or without any, those of the bundle as it is.
	Images   bool
	Clusters []Cluster
	// AllArchitectures copies each image whole, even where the nodes are known.
	AllArchitectures bool
}

type packedChart struct {
	componentspec.Chart
	archive, metadata []byte
}

// Run finds every chart and image before it writes anything.
func Run(ctx context.Context, o Options) (*Report, error) {
	finder := o.Renderer.Finder
	to := o.To
	toRegistry := oci.IsReference(to)
	if toRegistry {
		to = to[:len(oci.Scheme)] + strings.TrimRight(to[len(oci.Scheme):], "/")
	}
	bundleTarget, err := targetOf(o.Source, to)
	if err != nil {
		return nil, err
	}
	for _, c := range o.Clusters {
		if err := o.Source.Verify(ctx, finder.Registry, c.Site.Verify); err != nil {
			return nil, err
		}
	}
	charts, err := collect(ctx, finder, o.Source)
	if err != nil {
		return nil, err
	}
	result := &Report{ChartMirror: to}
	plan, err := o.planImages(ctx, &result.Report)
	if err != nil {
		return nil, err
	}
	result.Findings = finding.Distinct(result.Findings)
	pushCharts := func() error { return result.pushCharts(ctx, finder.Registry, charts, to, o.Force) }
	writeCharts := func() error { return result.writeCharts(ctx, charts, to) }
	copyImages := func() error { return result.copyImages(ctx, o, plan) }
	copyBundle := func() error { return result.copyBundle(ctx, finder.Registry, o.Source, bundleTarget, o.Force) }
	// In a folder the bundle comes first, so that an interrupted run leaves what is known as a mirror.
	steps := []func() error{copyBundle, writeCharts, copyImages}
	if toRegistry { // there it comes last, so that a bundle always has its charts and images
		steps = []func() error{pushCharts, copyImages, copyBundle}
	}
	for _, step := range steps {
		err := step()
		if ocirepo.NeedsRepository(err) {
			targets := []string{bundleTarget}
			for _, c := range charts {
				targets = append(targets, c.placeUnder(to))
			}
			if plan != nil {
				targets = append(targets, plan.Targets()...)
			}
			return nil, listMissingRepositories(ctx, finder.Registry, targets, err)
		}
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

// listMissingRepositories turns the refusal of one push into the error that names every repository to create.
func listMissingRepositories(ctx context.Context, client *oci.Client, targets []string, refusal error) error {
	missing, err := client.Remote().MissingRepositories(ctx, targets)
	if err != nil || len(missing) == 0 {
		return errors.Join(refusal, err)
	}
	return hint.Errorf("the registry does not create a repository on a push, and lacks %d that this mirror needs", len(missing)).
		WithHint("create these, and run the command again:\n  %s", strings.Join(missing, "\n  "))
}

func (c *packedChart) placeUnder(prefix string) string { return prefix + "/" + c.Name + ":" + c.Tag() }

func (r *Report) pushCharts(ctx context.Context, client *oci.Client, charts []*packedChart, prefix string, force bool) error {
	for _, c := range charts {
		place := c.placeUnder(prefix)
		if err := client.PushChart(ctx, c.archive, c.metadata, place, force); err != nil {
			return err
		}
		if err := keepPinned(ctx, client, c, place); err != nil {
			return err
		}
		r.Charts = append(r.Charts, place)
	}
	return nil
}

// keepPinned makes sure that the registry has the manifest that sites pin. The tag may hold the same chart under another one,
// from a bundle with no lock, and must stay as it is for the sites that follow it.
func keepPinned(ctx context.Context, client *oci.Client, c *packedChart, place string) error {
	if !c.IsLocked() {
		return nil
	}
	manifest, err := client.Remote().Manifest(ctx, place)
	if err != nil || manifest.Descriptor.Digest.String() == helm.MirrorDigest(c.Chart) {
		return err
	}
	ownTag := fmt.Sprintf("locked-%.12s", strings.TrimPrefix(c.Lock.Digest, "sha256:"))
	return client.PushChart(ctx, c.archive, c.metadata, strings.TrimSuffix(place, c.Tag())+ownTag, true)
}

func (r *Report) writeCharts(ctx context.Context, charts []*packedChart, dir string) error {
	unlock, err := atomicfile.Lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	for _, c := range charts {
		place := filepath.Join(dir, c.FileName())
		if err := atomicfile.Write(place, c.archive, 0o644); err != nil {
			return err
		}
		r.Charts = append(r.Charts, place)
	}
	return nil
}

// targetOf returns where the bundle itself goes in the mirror at to, or why that cannot be a mirror.
func targetOf(src *bundlesource.Source, to string) (string, error) {
	if !oci.IsReference(to) {
		return to, cmp.Or(bundlesource.CheckPath(to), src.CheckOutside(to), checkFolder(to))
	}
	_, path, _ := strings.Cut(to[len(oci.Scheme):], "/")
	if strings.ContainsAny(path, ":@") {
		return "", fmt.Errorf("%s has a tag: name only the prefix, like oci://HOST/mirror", to)
	}
	// The tag follows from what is copied, so mirroring never has to move one.
	digest := strings.TrimPrefix(cmp.Or(src.Artifact.Digest, src.Identity), "sha256:")
	target := fmt.Sprintf("%s/bundles/%s:%.12s", to, src.Name, digest)
	return target, oci.CheckReference(target)
}

func checkFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	hasContent := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if entry.Name() == "blobs" { // other writers of a layout make this folder first, and may have been stopped there
			blobs, err := os.ReadDir(filepath.Join(dir, entry.Name()))
			return err != nil || len(blobs) > 0
		}
		return atomicfile.IsContent(entry.Name())
	})
	if errors.Is(err, fs.ErrNotExist) || err == nil && (!hasContent || oci.IsMirror(dir)) {
		return nil
	}
	return hint.Errorf("will not write to %s: it is something other than a mirror or an empty folder", dir).WithHint("choose another")
}

// collect gets every chart before anything is written.
func collect(ctx context.Context, finder *chart.Finder, src *bundlesource.Source) ([]*packedChart, error) {
	var charts []*packedChart
	seen := map[string]string{}
	for _, c := range src.Bundle.Components {
		if !c.HasChart() {
			continue
		}
		file := c.Chart.FileName()
		repository, repeated := seen[file]
		switch {
		case !repeated:
			seen[file] = c.Chart.Repository
			charts = append(charts, &packedChart{Chart: c.Chart})
		case repository != c.Chart.Repository:
			return nil, hint.Errorf("%s comes from both %s and %s, and a mirror holds one chart of a name and version",
				file, repository, c.Chart.Repository).WithHint("use one of them")
		}
	}
	return charts, parallel.Limited(ctx, 4, charts, func(ctx context.Context, c *packedChart) error {
		found, err := finder.Find(ctx, c.Chart)
		if err != nil {
			return err
		}
		c.metadata = found.Metadata()
		if c.IsLocked() {
			c.metadata = helm.MirrorConfig(c.Chart)
		}
		c.archive = found.Archive()
		return nil
	})
}

func (r *Report) copyBundle(ctx context.Context, client *oci.Client, src *bundlesource.Source, to string, force bool) (err error) {
	var copied oci.Artifact
	if src.Artifact.Digest == "" {
		copied, err = client.Push(ctx, src.Bundle, to, oci.PushOptions{Force: force})
	} else {
		copied, err = client.Copy(ctx, src.Artifact, to, force)
	}
	r.Reference = to
	r.Digest = copied.Digest
	if oci.IsReference(to) {
		r.Reference = copied.Reference()
	}
	return err
}

// Describe lays the result out.
func (r *Report) Describe(doc *report.Doc) {
	doc.Table(nil, [][]string{{"Bundle", r.Reference}, {"Digest", r.Digest}})
	doc.Section("Charts", r.Charts)
	load := []string{"aicr", "mirror", r.Reference, "oci://REGISTRY/PREFIX"}
	settings := "flux:\n  chartMirror: " + r.ChartMirror
	if r.Copied != nil {
		describeImages(doc, r.Copied)
		load = append(load, "--images")
		settings += "\nimages:\n  mirror: " + r.ImageMirror
	}
	if oci.IsReference(r.ChartMirror) {
		doc.Heading("Add to the site file")
		doc.Code(settings)
	} else {
		doc.Text("The folder serves as BUNDLE and as --chart-dir. To load a site's registry from it:")
		doc.Code(report.Command(load...))
	}
}
