// Package bundlefiles knows which file of a bundle holds which objects.
package bundlefiles

import (
	"fmt"
	"slices"

	"k8s.io/utils/lru"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/pkg/bundle"
)

// NamespacesFile holds the namespaces and quotas that come before any release.
const NamespacesFile = "namespaces.yaml"

// Component holds one component's objects. Any of them may be nil.
type Component struct {
	Source, Defaults, Release object.Object
	Manifests                 []object.Object
}

// ManifestsDir is the folder of a component's later stage.
func ManifestsDir(component string) string { return component + "/manifests" }

func (c *Component) slots(name string) []slot {
	return []slot{{name + "/source.yaml", &c.Source}, {name + "/defaults.yaml", &c.Defaults}, {name + "/helmrelease.yaml", &c.Release}}
}

type slot struct {
	file   string
	object *object.Object
}

// Write adds the component's files, and returns those that belong in the top kustomization.yaml.
func (c Component) Write(name string, files map[string][]byte) (resources []string) {
	for _, s := range c.slots(name) {
		if *s.object != nil {
			files[s.file] = yamlfile.Marshal(*s.object)
			resources = append(resources, s.file)
		}
	}
	if len(c.Manifests) > 0 {
		files[ManifestsDir(name)+"/objects.yaml"] = yamlfile.MarshalStream(c.Manifests)
		files[ManifestsDir(name)+"/kustomization.yaml"] = flux.KustomizeFile("objects.yaml")
	}
	return resources
}

// Read parses a component's files.
func Read(b *bundle.Bundle, component bundle.Component) (c Component, err error) {
	for _, s := range c.slots(component.Name) {
		objects, err := Objects(b, s.file)
		if err != nil {
			return c, err
		}
		if len(objects) > 0 {
			*s.object = objects[0]
		}
	}
	if component.HasChart() && (c.Source == nil || c.Release.Map("spec") == nil) {
		return c, fmt.Errorf("the bundle lacks the source or HelmRelease of %s; build it again", component.Name)
	}
	if !c.matches(component) {
		return c, fmt.Errorf("the files of %s are not what %s describes; build the bundle again", component.Name, bundle.IndexFile)
	}
	c.Manifests, err = Objects(b, ManifestsDir(component.Name)+"/objects.yaml")
	return c, err
}

// matches reports whether the Flux objects are those of component, and read their values under its key.
func (c Component) matches(component bundle.Component) bool {
	if !component.HasChart() {
		return c.Source == nil && c.Defaults == nil && c.Release == nil
	}
	references := c.Release.Items("spec", "valuesFrom")
	otherKey := slices.ContainsFunc(references, func(ref object.Object) bool { return ref.Text("valuesKey") != component.ValuesKey })
	isOpen := slices.ContainsFunc(component.Placeholders, func(p values.Path) bool { return !componentspec.IsManifestPath(p) })
	readsSite := slices.ContainsFunc(references, func(ref object.Object) bool { return ref.Text("name") == flux.SiteName(component.Name) })
	isRelease := c.Release.Kind() == flux.HelmRelease.Kind && c.Release.Name() == component.Name
	return isRelease && !otherKey && (readsSite || !isOpen) && (c.Defaults != nil) == (len(references) > 0)
}

// parsed has the objects of the files that were read last, by their text. The clusters of a fleet have the same few, and each fills them
// several times.
var parsed = lru.New(256)

// Objects parses one of the bundle's files. A file that is not there holds none.
func Objects(b *bundle.Bundle, file string) (copies []object.Object, err error) {
	text := string(b.File(file))
	objects, isKnown := parsed.Get(text)
	if !isKnown {
		if objects, err = object.Read(yamlfile.Reader{Name: file, Exact: true}, b.File(file)); err != nil {
			return nil, err
		}
		parsed.Add(text, objects)
	}
	for _, o := range objects.([]object.Object) {
		copies = append(copies, o.Copy())
	}
	return copies, nil
}

// Tree returns the component's values with no site, and each manifest under its KIND/NAME.
func (c Component) Tree() (values.Map, error) {
	tree, err := flux.ReleaseValues(c.Release, map[object.Ref]object.Object{c.Defaults.Ref(): c.Defaults})
	if err != nil {
		return nil, err
	}
	for _, o := range c.Manifests {
		tree[o.Key()] = values.Map(o.Copy())
	}
	return tree, nil
}

// Keys returns the KIND/NAME of each manifest.
func (c Component) Keys() []string {
	keys := make([]string, len(c.Manifests))
	for i, o := range c.Manifests {
		keys[i] = o.Key()
	}
	return keys
}

// TakeManifests removes the manifests called keys from tree and returns them. A null in one removes that field.
func TakeManifests(tree values.Map, keys []string) ([]object.Object, error) {
	var out []object.Object
	for _, key := range keys {
		o := object.Object(values.At[values.Map](tree, key))
		if o.Key() != key || o.Text("apiVersion") == "" {
			return nil, fmt.Errorf("a value removes or renames the manifest %s: change the recipe's manifests instead", key)
		}
		for _, leaf := range slices.Backward(values.Leaves(o)) {
			if v, _ := values.Get(o, leaf); v == nil {
				delete(o.Map(leaf[:len(leaf)-1]...), leaf[len(leaf)-1])
			}
		}
		delete(tree, key)
		out = append(out, o)
	}
	return out, nil
}
