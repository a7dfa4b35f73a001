package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/recipes"
)

type recipeFile struct {
	yamlfile.Header
	// Name is the bundle's name.
	Name string `json:"name"`
	// Description says in one line what the recipe is for.
	Description string `json:"description"`
	// Extends is a built-in recipe's name, or a recipe file.
	Extends string `json:"extends"`
	// Dynamic says what every bundle of the recipe leaves open, as --dynamic does. It adds to that of the extended recipe.
	Dynamic []string `json:"dynamic"`
	// Components add to those of the extended recipe, or change them.
	Components []componentRef `json:"components"`
}

type componentRef struct {
	// Name is an entry of the registry, and the Helm release's name unless a site has another.
	Name string `json:"name"`
	// Enabled is false to turn off a component of the extended recipe.
	Enabled *bool `json:"enabled"`
	// Version is the chart's exact version.
	Version string `json:"version"`
	// Namespace replaces the registry's.
	Namespace string `json:"namespace"`
	// DependsOn names the components to install first.
	DependsOn []string `json:"dependsOn"`
	// ValuesFiles are files of Helm values, relative to the recipe.
	ValuesFiles []string `json:"valuesFiles"`
	// Values are Helm values, laid over those of the files.
	Values values.Map `json:"values"`
	// Manifests are files of plain objects, relative to the recipe.
	Manifests []string `json:"manifests"`
	// LabelParameters are pod labels that a site may change, each as NAME: KEY=VALUE.
	LabelParameters map[string]string `json:"labelParameters"`
	// GPUClient makes its pods leave a node while the driver restarts.
	GPUClient *bool `json:"gpuClient"`
	// Optional lets a site do without it.
	Optional *bool `json:"optional"`
}

// draft is a component while the recipes that extend one another are applied to it.
type draft struct {
	entry      entry
	off        bool
	gpuClient  bool
	optional   bool
	version    string
	namespace  string
	dependsOn  []string
	values     values.Map
	objects    []object.Object
	parameters map[string]string
}

func (d *draft) targetNamespace() string {
	return cmp.Or(d.namespace, d.entry.Helm.DefaultNamespace, d.entry.Manifest.DefaultNamespace, d.entry.Name)
}

// Builtin lists the names of the built-in recipes.
func Builtin() []string {
	files, _ := fs.Glob(recipes.Files, "*.yaml") // the pattern is valid
	var names []string
	for _, file := range files {
		if file != "registry.yaml" && file != platformsFile {
			names = append(names, strings.TrimSuffix(file, ".yaml"))
		}
	}
	return names
}

// source is where a recipe and the files that it names are read from.
type source struct {
	path    string
	builtin bool
	// text, unless "", is the content of a file that is yet to be written.
	text string
}

// locate takes a bare name for a built-in recipe, and anything else for a file.
func locate(nameOrFile, dir string) (source, error) {
	if slices.Contains(Builtin(), nameOrFile) {
		return source{path: nameOrFile + ".yaml", builtin: true}, nil
	}
	s := source{path: relativeTo(dir, nameOrFile)}
	if _, err := os.Stat(s.path); err != nil && !strings.ContainsAny(nameOrFile, `./\`) {
		return s, suggest.Unknown("recipe", nameOrFile, Builtin())
	}
	return s, nil
}

func relativeTo(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

func (s source) read() (yamlfile.Reader, []byte, error) {
	if s.text != "" {
		return yamlfile.Reader{Name: s.path}, []byte(s.text), nil
	}
	read := yamlfile.Read
	if s.builtin {
		read = recipes.Files.ReadFile
	}
	data, err := read(s.path)
	return yamlfile.Reader{Name: s.path}, data, err
}

func (s source) beside(name string) source {
	if s.builtin {
		return source{path: name, builtin: true}
	}
	return source{path: relativeTo(filepath.Dir(s.path), name)}
}

func (s source) values() (v values.Map, err error) {
	reader, data, err := s.read()
	if err == nil {
		err = reader.Decode(data, &v)
	}
	return v, err
}

// Load resolves a built-in recipe by its name, or a recipe file, which may be one that NVIDIA's AICR generated.
func (r *Registry) Load(nameOrFile string) (*Recipe, error) {
	src, err := locate(nameOrFile, "")
	if err != nil {
		return nil, err
	}
	return r.loadFrom(src)
}

// Parse is Load for a recipe that is to be saved at path.
func (r *Registry) Parse(path string, data []byte) (*Recipe, error) {
	return r.loadFrom(source{path: path, text: string(data) + "\n"})
}

func (r *Registry) loadFrom(src source) (*Recipe, error) {
	var l loaded
	if err := r.load(src, nil, &l); err != nil {
		return nil, err
	}
	resolved, err := r.resolve(l)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", src.path, err)
	}
	return resolved, nil
}

// loaded is the outcome of a recipe and all that it extends.
type loaded struct {
	name, description string
	dynamic           []string
	drafts            []draft
	warnings          warnings
}

func (r *Registry) load(src source, children []source, l *loaded) error {
	if slices.Contains(children, src) || len(children) > 20 {
		return fmt.Errorf("%s extends itself: remove one of the extends lines", src.path)
	}
	reader, data, err := src.read()
	if err != nil {
		return err
	}
	doc, err := reader.Parse(data)
	if err != nil {
		return err
	}
	if isNVIDIA(doc, "RecipeResult") {
		return r.loadNVIDIA(src, doc, l)
	}
	var file recipeFile
	if err := doc.DecodeKind("Recipe", &file); err != nil {
		return err
	}
	if file.Extends != "" {
		parent, err := locate(file.Extends, filepath.Dir(src.path))
		if err == nil {
			err = r.load(parent, append(children, src), l)
		}
		if err != nil {
			return fmt.Errorf("%s: extends: %w", src.path, err)
		}
	}
	l.name = file.Name
	l.description = file.Description
	l.dynamic = append(l.dynamic, file.Dynamic...)
	seen := map[string]bool{}
	for _, ref := range file.Components {
		e, err := r.find(ref.Name)
		if err != nil {
			return hint.Errorf("%s: %w", src.path, err).WithHint("a component of your own needs an entry in a --registry file")
		}
		if seen[e.Name] {
			return fmt.Errorf("%s: the component %s is listed twice; keep one", src.path, e.Name)
		}
		seen[e.Name] = true
		i := slices.IndexFunc(l.drafts, func(d draft) bool { return d.entry.Name == e.Name })
		if i < 0 {
			i = len(l.drafts)
			l.drafts = append(l.drafts, draft{entry: e, parameters: map[string]string{}})
		}
		if err := l.drafts[i].apply(ref, src); err != nil {
			return fmt.Errorf("%s: %s: %w", src.path, e.Name, err)
		}
	}
	return nil
}

func (d *draft) apply(ref componentRef, src source) error {
	if ref.Enabled != nil {
		d.off = !*ref.Enabled
	}
	if ref.GPUClient != nil {
		d.gpuClient = *ref.GPUClient
	}
	if ref.Optional != nil {
		d.optional = *ref.Optional
	}
	d.version = cmp.Or(ref.Version, d.version)
	d.namespace = cmp.Or(ref.Namespace, d.namespace)
	d.dependsOn = append(d.dependsOn, ref.DependsOn...)
	maps.Copy(d.parameters, ref.LabelParameters)
	for _, name := range ref.ValuesFiles {
		v, err := src.beside(name).values()
		if err != nil {
			return err
		}
		if err := helm.CheckNotWrapped(v); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		d.values = values.Merge(d.values, v)
	}
	if err := helm.CheckNotWrapped(ref.Values); err != nil {
		return fmt.Errorf("values: %w", err)
	}
	d.values = values.Merge(d.values, ref.Values)
	var added []object.Object
	for _, name := range ref.Manifests {
		reader, data, err := src.beside(name).read()
		if err != nil {
			return err
		}
		objects, err := object.Read(reader, data)
		if err != nil {
			return err
		}
		if len(objects) == 0 {
			return fmt.Errorf("%s holds no object: remove it from manifests", reader.Name)
		}
		added = append(added, objects...)
	}
	return d.addObjects(added)
}

// addObjects adds one recipe's manifests. Each replaces an extended recipe's object of that kind and name.
func (d *draft) addObjects(added []object.Object) error {
	seen := map[string]bool{}
	for _, o := range added {
		if o.Name() == "" {
			return errors.New("a manifest needs metadata.name, or each install would make another")
		}
		if seen[o.Key()] {
			return fmt.Errorf("two manifests are called %s: rename one, or move it to another component", o.Key())
		}
		seen[o.Key()] = true
	}
	d.objects = append(slices.DeleteFunc(d.objects, func(o object.Object) bool { return seen[o.Key()] }), added...)
	return nil
}
