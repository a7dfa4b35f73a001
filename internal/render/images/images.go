// Package images finds the container images that rendered objects run, or tell an operator to run.
package images

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/imageref"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/scan"
)

// Image is one that an object names.
type Image struct {
	Name string
	// Object is the KIND/NAME of the one that names it.
	Object string
	// Driver is set for an image whose tag the GPU Operator completes for each node.
	Driver *Driver
}

// Driver says for which nodes, and how, a tag is completed.
type Driver struct {
	// Pool is the NVIDIADriver's name, or "" for the ClusterPolicy.
	Pool string
	// Precompiled puts the node's kernel before its system.
	Precompiled bool
}

// Names returns the names of images, sorted and each once.
func Names(images []Image) (names []string) {
	for _, image := range images {
		names = append(names, image.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Of returns the images that o runs, or tells an operator to run.
func Of(o object.Object) (found []Image) {
	if workload.IsTest(o) {
		return nil
	}
	found = In(embedded(o))
	for _, use := range imageref.In(o["spec"]) {
		image := Image{Name: use.Image, Object: o.Key()}
		role := gpuoperator.RoleOfImage(o, use.Path)
		if role.PerSystem && !strings.Contains(use.Image, "sha256:") {
			image.Driver = &Driver{Pool: role.Pool, Precompiled: role.PerKernel}
		}
		if !use.Off && !role.Unused {
			found = append(found, image)
		}
	}
	return found
}

// embedded returns the resources that some charts keep as text in a ConfigMap, for a hook to apply.
func embedded(o object.Object) (objects []object.Object) {
	if o.Kind() != object.ConfigMap.Kind {
		return nil
	}
	for _, text := range o.Map("data") {
		if text, _ := text.(string); strings.Contains(text, "image:") && strings.Contains(text, "apiVersion:") {
			inner, _ := object.Read(yamlfile.Reader{Exact: true}, []byte(text)) // other text names no image
			objects = append(objects, inner...)
		}
	}
	return objects
}

// Render returns what a component's install and its upgrade make, since each has hooks of its own.
func Render(ctx context.Context, renderer chart.Renderer, subject chart.Subject) (objects []object.Object, err error) {
	seen := map[string]bool{}
	for _, subject.Upgrade = range []bool{false, true} {
		docs, err := renderer.Render(ctx, subject)
		if err != nil {
			return nil, err
		}
		for _, doc := range docs {
			if doc.IsCRD() || doc.Text != "" && seen[doc.Text] {
				continue
			}
			seen[doc.Text] = true
			more, err := doc.Objects()
			if err != nil {
				return nil, err
			}
			objects = append(objects, more...)
		}
	}
	return objects, nil
}

// In returns the images of objects.
func In(objects []object.Object) (found []Image) {
	for _, o := range objects {
		found = append(found, Of(o)...)
	}
	return found
}

// OfStack renders a stack and returns every image in it. A chart that cannot be rendered is an error.
func OfStack(ctx context.Context, renderer chart.Renderer, st *desired.Stack) ([]Image, error) {
	renderer = renderer.With(ctx, scan.Charts(st))
	found, err := parallel.Map(ctx, runtime.GOMAXPROCS(0), st.Components, func(ctx context.Context, c desired.Component) ([]Image, error) {
		objects, err := Render(ctx, renderer, scan.Subject(c))
		return In(objects), err
	})
	return slices.Concat(found...), err
}
