package site

import (
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/imageref"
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
	return strings.TrimSpace(flags)
}

// repointImages comes after all other values, so that the site's own images are mirrored too.
func (f *filler) repointImages(p *part) {
	images := f.site.Images
	if images == (Images{}) {
		return
	}
	layer := imageref.Changes(p.tree, p.Images, p.manifestKeys, images.Mirror, images.PullSecret)
	isBaked := func(path values.Path) bool { return !values.Covered(p.Placeholders, path) }
	anyHasPaths := slices.ContainsFunc(f.parts, func(other *part) bool { return !other.Images.IsZero() })
	if p.HasChart() && !anyHasPaths || slices.ContainsFunc(values.Leaves(layer), isBaked) {
		f.noteBaked("the site's images have nowhere to go: this bundle has no placeholders for them", images.undo(), dynamic("images"))
	}
	if p.HasChart() && p.Images.IsZero() {
		f.Warnings = append(f.Warnings, fmt.Sprintf("the bundle has no image paths for %s, so its images stay as they are", p.Name))
	}
	p.tree = values.Merge(p.tree, layer)
	p.siteValues = values.Merge(p.siteValues, layer)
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
