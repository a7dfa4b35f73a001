package imageref

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
)

// Use is one place that names an image.
type Use struct {
	Image string
	// Path leads to the map or the list that names it. It leaves out the positions in lists.
	Path values.Path
	// Section is the map that has the image in the fields repository and image, as NVIDIA's operators want it, or nil.
	Section values.Map
	// Off says that it lies in a section with enabled: false.
	Off bool
	// Rename changes the field that holds the start of the name.
	Rename func(func(start string) string)
}

// imageFlag matches a flag that hands an operator the image of the pods that it makes.
var imageFlag = regexp.MustCompile(`^--?[a-zA-Z0-9._-]*(?i:image|reloader)$`)

// In finds the images in the spec of a workload or of an operator's resource.
func In(spec any) []Use { return find(spec, nil, false) }

func find(v any, at values.Path, off bool) (uses []Use) {
	var own []Use
	switch v := v.(type) {
	case []any:
		own = inArguments(v)
		for _, item := range v {
			uses = append(uses, find(item, at, off)...)
		}
	case values.Map:
		off = off || v["enabled"] == false
		own = inFields(v, at)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			below := find(v[key], at.Child(key), off)
			if key == "env" {
				tagLike(object.Object(v).Text("image"), below)
			}
			uses = append(uses, below...)
		}
	}
	for _, use := range own {
		use.Path = at
		use.Off = off
		uses = append(uses, use)
	}
	return uses
}

// tagLike gives the version of an operator's image to those in its variables that lie beside it and have none.
// Such an operator adds its own version, and the bare name would mean "latest".
func tagLike(operator string, variables []Use) {
	name, version := Split(operator)
	tag, _, _ := strings.Cut(version, "@")
	for i, use := range variables {
		if strings.HasSuffix("/"+path.Dir(name), "/"+path.Dir(use.Image)) { // the operator's alone may come from a mirror
			variables[i].Image = withVersion(use.Image, tag)
		}
	}
}

// inArguments reads --flag=IMAGE, and --flag followed by IMAGE.
func inArguments(list []any) (uses []Use) {
	previous := ""
	for i, item := range list {
		text, _ := item.(string)
		flag, image, joined := strings.Cut(text, "=")
		if !joined {
			flag = previous
			image = text
		}
		if imageFlag.MatchString(flag) && looksLikeImage(image) {
			uses = append(uses, Use{Image: image, Rename: func(f func(string) string) { list[i] = strings.TrimSuffix(text, image) + f(image) }})
		}
		previous = text
	}
	return uses
}

func isImageKey(key string) bool { return key == "image" || strings.HasSuffix(key, "Image") }

// inFields reads the ways in which containers, variables and operators' resources name an image. m stands at the path at.
func inFields(m object.Object, at values.Path) (uses []Use) {
	add := func(version string, keys ...string) {
		keys = slices.DeleteFunc(keys, func(key string) bool { return m.Text(key) == "" })
		var parts []string
		for _, key := range keys {
			parts = append(parts, strings.Trim(m.Text(key), "/"))
		}
		use := Use{Image: withVersion(strings.Join(parts, "/"), version), Rename: func(f func(string) string) { m[keys[0]] = f(parts[0]) }}
		if slices.Equal(keys, []string{"repository", "image"}) {
			use.Section = m
		}
		uses = append(uses, use)
	}
	switch name := m.Text("name"); {
	case m.Text("image") != "":
		version := fmt.Sprint(cmp.Or[any](m["version"], "")) // a driver's branch may be a number
		if digest := m.Text("containerSHA"); digest != "" {  // a Skyhook's package
			version += "@" + digest
		}
		add(version, "repository", "image")
	case len(at) > 0 && isImageKey(at[len(at)-1]) && name+m.Text("repository") != "":
		add(m.Text("tag"), "registry", "repository", "name")
	case strings.HasSuffix(name, "_IMAGE") && m.Text("value") != "", strings.Contains(name, "IMAGE") && looksLikeImage(m.Text("value")):
		add("", "value")
	}
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if key != "image" && isImageKey(key) && looksLikeImage(m.Text(key)) {
			add("", key)
		}
	}
	return uses
}

func withVersion(name, version string) string {
	switch _, own := Split(name); {
	case own != "" || version == "":
		return name
	case strings.HasPrefix(version, "sha256:"):
		return name + "@" + version
	}
	return name + ":" + version
}
