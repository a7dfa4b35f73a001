package mirror

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"aicr.example/aicr/internal/base/atomicfile"
	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/ocirepo"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/imageref"
	"aicr.example/aicr/internal/render/images"
	"aicr.example/aicr/pkg/oci"
	"aicr.example/aicr/pkg/site"
)

// NotCopied is an image, an architecture of one or its signatures, that the mirror does not get.
const NotCopied finding.Kind = "not-copied"

// Cluster is one that is to pull from the mirror.
type Cluster struct {
	Site site.Site
	// Nodes is nil where they are not known.
	Nodes []node.Node
}

// imagesDir is the OCI layout with the images, in a mirror's folder.
const imagesDir = "images"

// markerPath is the file that has the identity of the bundle whose images were last copied to a folder to the end.
func markerPath(dir string) string { return filepath.Join(dir, imagesDir, "bundle-identity") }

// imagePlan is the images to copy, with who pulls them.
type imagePlan struct {
	*ocirepo.Plan
	pulls []pulls
}

// planImages returns nil where no image is to be copied.
func (o Options) planImages(ctx context.Context, out *finding.Report) (plan *imagePlan, err error) {
	request := ocirepo.Copy{Force: o.Force}
	var carried []string
	if from := o.Source.Reference; oci.IsMirror(from) {
		layout, err := ocirepo.OpenLayout(filepath.Join(from, imagesDir))
		if err != nil {
			return nil, err
		}
		carried = layout.Tags()
		_, err = os.Stat(filepath.Join(from, imagesDir))
		marker, _ := os.ReadFile(markerPath(from)) // there is none after an interrupted run
		if err == nil && o.Images && string(marker) != o.Source.Identity {
			return nil, hint.Errorf("the images in %s are not complete for its bundle", from).
				WithHint("where there is internet, mirror the bundle to that folder again, with --images")
		}
	}
	if !o.Images {
		if len(carried) > 0 {
			out.Add(finding.Notef(NotCopied, "the folder also has %s, which --images copies", report.Count(len(carried), "image")))
		}
		return nil, nil
	}
	request.Images = carried
	if len(carried) > 0 {
		request.FromDir = filepath.Join(o.Source.Reference, imagesDir)
	}
	plan = &imagePlan{}
	if len(carried) == 0 || len(o.Clusters) > 0 {
		if request.Images, plan.pulls, err = o.neededImages(ctx, carried, out); err != nil {
			return nil, err
		}
	}
	var complete bool
	request.Architectures, complete = architectures(o.Clusters)
	request.Whole = o.AllArchitectures || !complete
	if oci.IsReference(o.To) {
		request.Rename = func(image string) string { return imageref.Mirrored(imageref.Prefix(o.To), image) }
	} else {
		request.ToDir = filepath.Join(o.To, imagesDir)
	}
	plan.Plan, err = o.Renderer.Finder.Registry.Remote().PlanCopy(ctx, request)
	return plan, err
}

// neededImages lists what the clusters pull, by the names that the images have at their origin.
func (o Options) neededImages(ctx context.Context, carried []string, out *finding.Report) (needed []string, pulled []pulls, err error) {
	clusters := o.Clusters
	if len(clusters) == 0 {
		clusters = []Cluster{{}}
	}
	bySite := map[string][]images.Image{}
	for _, c := range clusters {
		c.Site.Images = site.Images{}
		c.Site.Flux = site.Flux{}
		stack, err := desired.New(o.Source.Bundle, c.Site, "")
		if err != nil {
			return nil, nil, err
		}
		key := string(c.Site.Marshal())
		if bySite[key] == nil {
			if bySite[key], err = images.OfStack(ctx, o.Renderer, stack); err != nil {
				return nil, nil, err
			}
		}
		var list images.List
		list.AddStack(stack, bySite[key], c.Nodes)
		out.Add(compat.PackageWarnings(stack)...)
		needed = append(needed, list.Images...)
		pulled = append(pulled, pullsOf(stack, bySite[key], c.Nodes)...)
		for _, image := range list.Incomplete {
			if len(c.Nodes) > 0 && len(image.Nodes) == 0 {
				out.Add(image.Finding("not copied"))
				continue
			}
			more, err := o.forEverySystem(ctx, image, carried)
			if err != nil {
				return nil, nil, err
			}
			const format = "%s is copied for %s; --nodes picks those that are needed"
			out.Add(finding.Notef(images.IncompleteTag, format, image.Image, report.Count(len(more), "system")).About("", image.Image))
			needed = append(needed, more...)
		}
	}
	slices.Sort(needed)
	return slices.Compact(needed), pulled, nil
}

// systemSuffix is what the operator appends for a system, like -ubuntu24.04. No kernel matches it.
var systemSuffix = regexp.MustCompile(`^-[a-z]+[0-9.]+$`)

// forEverySystem returns all that the source has of an image whose nodes' systems are not known.
func (o Options) forEverySystem(ctx context.Context, image images.Incomplete, carried []string) (found []string, err error) {
	const useNodes = "save the nodes with kubectl get nodes -o yaml, and name that file with --nodes"
	if image.NeedsKernel() {
		return nil, hint.Errorf("%s", image).WithHint(useNodes)
	}
	candidates := carried
	if len(carried) == 0 {
		repository, _ := imageref.Split(image.Image)
		tags, err := o.Renderer.Finder.Registry.Remote().Tags(ctx, repository)
		if err != nil {
			return nil, hint.Wrap(err).WithHint("to do without that list, %s", useNodes)
		}
		for _, tag := range tags {
			candidates = append(candidates, repository+":"+tag)
		}
	}
	for _, candidate := range candidates {
		if suffix, ok := strings.CutPrefix(candidate, image.Image); ok && systemSuffix.MatchString(suffix) {
			found = append(found, candidate)
		}
	}
	if len(found) == 0 {
		return nil, hint.Errorf("the source has %s for no OS", image.Image).WithHint("check the version")
	}
	return found, nil
}

func (r *Report) copyImages(ctx context.Context, o Options, plan *imagePlan) (err error) {
	if plan == nil {
		return nil
	}
	if oci.IsReference(o.To) {
		r.ImageMirror = imageref.Prefix(o.To)
	} else {
		unlock, err := atomicfile.Lock(ctx, o.To)
		if err != nil {
			return err
		}
		defer unlock()
		if err := atomicfile.Write(markerPath(o.To), nil, 0o644); err != nil {
			return err
		}
	}
	const steps, worthTelling = 20, 50 << 20
	var told atomic.Int64
	r.Copied, err = plan.Run(ctx, func(done, total int64) {
		step := done * steps / total
		before := told.Load()
		if total <= worthTelling || step <= before {
			return
		}
		isFirst := told.CompareAndSwap(before, step)
		if isFirst {
			o.Progress.Step("images: %d%% of %s", step*100/steps, size(total))
		}
	})
	if err != nil {
		return err
	}
	for _, image := range r.Copied.Images {
		r.Add(missingArchitectures(image, plan.pulls)...)
		if image.SignaturesDenied {
			const format = "the source refuses to say whether %s is signed, so it is copied whole, and may lack its signatures"
			fix := finding.Advise("if the site verifies images, log in to the source with the right to read them, and run this again")
			r.Add(finding.Warningf(NotCopied, format, image.Name).About("", image.Name).WithFix(fix))
		}
	}
	if oci.IsReference(o.To) {
		return nil
	}
	return atomicfile.Write(markerPath(o.To), []byte(o.Source.Identity), 0o644)
}

func size(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }

func describeImages(doc *report.Doc, copied *ocirepo.Copied) {
	var rows [][]string
	narrowed := 0
	for _, image := range copied.Images {
		state := "copied"
		if image.Present {
			state = "was there"
		}
		if image.Attachments > 0 {
			state += ", with its signatures"
		}
		if image.Narrowed {
			state += ", only for the nodes' architectures"
			narrowed++
		}
		rows = append(rows, []string{image.Name, state})
	}
	doc.Heading("Images")
	doc.Table(nil, rows)
	doc.Text(fmt.Sprintf("%s sent, in %s.", size(copied.Bytes), report.Count(int(copied.Blobs), "blob")))
	if narrowed > 0 {
		doc.Text("An index that lacks architectures has a new digest, though each image in it keeps its own; --all-architectures avoids that.")
	}
}
