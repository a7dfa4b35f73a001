package site

import (
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/imageref"
	"aicr.example/aicr/pkg/bundle"
)

// Images say where pods pull their images from.
type Images struct {
	// Mirror is the PREFIX that aicr mirror --images filled. An image HOST/PATH is then pulled as PREFIX/HOST/PATH.
	Mirror string `json:"mirror,omitempty"`
	// PullSecret names a Secret in each component's namespace.
	PullSecret string `json:"pullSecret,omitempty"`
}

// Validate checks the form of both.
func (i Images) Validate() error {
	if i.PullSecret != "" {
		if err := (SecretRef{i.PullSecret}).Validate(); err != nil {
			return err
		}
	}
	if i.Mirror != "" {
		return imageref.CheckPrefix(imageref.Prefix(i.Mirror))
	}
	return nil
}

// undo returns the flags that remove the settings.
func (i Images) undo() (flags string) {
	if i.Mirror != "" {
		flags += " --image-mirror " + i.Mirror + "-"
	}
	if i.PullSecret != "" {
		flags += " --pull-secret " + i.PullSecret + "-"
	}
	return flags
}

// imagesAreBaked reports whether the site repoints images, and the bundle has charts but knows the image paths of none.
func imagesAreBaked(index bundle.Index, s Site) bool {
	return s.Images != Images{} && slices.ContainsFunc(index.Components, bundle.Component.HasChart) &&
		!slices.ContainsFunc(index.Components, func(c bundle.Component) bool { return !c.Images.IsZero() })
}

// repointImages comes after all other values, so that the site's own images are mirrored too.
func (f *Filled) repointImages(index bundle.Index, c bundle.Component, s Site, m *mergedComponent) error {
	if s.Images == (Images{}) {
		return nil
	}
	layer := imageref.Changes(m.tree, c.Images, m.manifestKeys, s.Images.Mirror, s.Images.PullSecret)
	isBaked := func(path values.Path) bool { return !values.Covered(c.Placeholders, path) }
	if imagesAreBaked(index, s) || slices.ContainsFunc(values.Leaves(layer), isBaked) {
		return bakedError(index, s, "the site's images have nowhere to go: this bundle has no placeholders for them").
			WithHint("to do without them:%s", s.Images.undo())
	}
	if c.HasChart() && c.Images.IsZero() {
		f.Warnings = append(f.Warnings, fmt.Sprintf("the bundle has no image paths for %s, so its images stay as they are", c.Name))
	}
	m.tree = values.Merge(m.tree, layer)
	for _, key := range m.manifestKeys {
		delete(layer, key)
	}
	m.siteValues = values.Merge(m.siteValues, layer)
	return nil
}

// mirroredSpec repoints the repositories that a pool sets by itself. It inherits the others, and the pull secret unless it has its own.
func (i Images) mirroredSpec(spec values.Map) values.Map {
	spec = values.DeepCopy(spec)
	for _, leaf := range values.Leaves(spec) {
		switch value, _ := values.Get(spec, leaf); {
		case leaf[len(leaf)-1] == "repository" && i.Mirror != "":
			values.Set(spec, leaf, imageref.Mirrored(i.Mirror, fmt.Sprint(value)))
		case leaf[0] == imageref.PullSecretsKey && i.PullSecret != "":
			values.Set(spec, leaf, componentspec.SecretNames.Add(value, i.PullSecret))
		}
	}
	return spec
}
