package flux

import (
	"maps"
	"slices"
	"strings"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/kustomize"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

// Kustomization is Flux's kind, not the file that kustomize reads.
var Kustomization = object.Ref{APIVersion: kustomizev1.GroupVersion.String(), Kind: kustomizev1.KustomizationKind}

// KustomizeFile returns a kustomization.yaml.
func KustomizeFile(resources ...string) []byte {
	return yamlfile.Marshal(struct {
		yamlfile.Header
		Resources []string `json:"resources"`
	}{yamlfile.Header{APIVersion: "kustomize.config.k8s.io/v1beta1", Kind: "Kustomization"}, append([]string{}, resources...)})
}

// BundleSource returns the OCIRepository for a pushed bundle. verify is Flux's spec.verify, or nil.
func BundleSource(namespace, name, url, digest string, access Access, verify any) object.Object {
	spec := access.ociSpec(url)
	spec.Reference = &sourcev1.OCIRepositoryRef{Digest: digest}
	o := Build(sourcev1.OCIRepository{Spec: spec}, OCIRepository.In(namespace, name), "")
	if verify != nil {
		o.Set(verify, "spec", "verify")
	}
	return o
}

// Stage is one Flux Kustomization.
type Stage struct {
	Namespace, Name string
	Source          object.Ref
	Path            string
	DependsOn       []string
	Patches         []kustomize.Patch
	// RunAs is a service account, or "" for the controller's choice.
	RunAs string
	// HealthChecks must be ready within Timeout.
	HealthChecks []object.Ref
	Timeout      time.Duration
}

// Object returns the Kustomization. Deleting it leaves the GPU stack running.
func (s Stage) Object() object.Object {
	spec := kustomizev1.KustomizationSpec{
		Interval: interval, RetryInterval: &metav1.Duration{Duration: time.Minute},
		Timeout:   &metav1.Duration{Duration: max(s.Timeout, 5*time.Minute)},
		SourceRef: kustomizev1.CrossNamespaceSourceReference{Kind: s.Source.Kind, Name: s.Source.Name},
		Path:      s.Path, Prune: true, DeletionPolicy: kustomizev1.DeletionPolicyOrphan, Patches: s.Patches,
		ServiceAccountName: s.RunAs,
	}
	for _, name := range s.DependsOn {
		spec.DependsOn = append(spec.DependsOn, kustomizev1.DependencyReference{Name: name})
	}
	for _, ref := range s.HealthChecks {
		spec.HealthChecks = append(spec.HealthChecks, meta.NamespacedObjectKindReference{
			APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name,
		})
	}
	return Build(kustomizev1.Kustomization{Spec: spec}, Kustomization.In(s.Namespace, s.Name), "")
}

// Operation is one step of a JSON patch.
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// Patches returns what turns the bundle's object into the filled one; a nil filled removes it.
func Patches(bundled, filled object.Object) []kustomize.Patch {
	if bundled == nil {
		return nil
	}
	ref := bundled.Ref()
	var guard []Operation
	// After a commit, Flux may build the new patches on the old artifact once, or the old ones on the new.
	// That would upgrade one side's chart with the other side's site, so such a build has to fail.
	if revision := bundled.Annotation(revisionAnnotation); revision != "" {
		guard = append(guard, Operation{"test", Pointer(values.Path{"metadata", "annotations", revisionAnnotation}), revision})
	}
	var patch any = append(guard, operations("", bundled, filled)...)
	switch {
	case filled == nil:
		patch = values.Map{"$patch": "delete", "apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": values.Map{"name": ref.Name}}
	case values.Equal(bundled, filled):
		return nil
	}
	// A target's name is a regular expression.
	target := &kustomize.Selector{Group: ref.Group(), Kind: ref.Kind, Name: strings.ReplaceAll(ref.Name, ".", `\.`)}
	if filled == nil && ref.Kind == "ResourceQuota" { // each namespace's has the same name
		target.Namespace = ref.Namespace
	}
	return []kustomize.Patch{{Target: target, Patch: string(yamlfile.Marshal(patch))}}
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer returns a field's path as a JSON patch has it.
func Pointer(field values.Path) (pointer string) {
	for _, key := range field {
		pointer += "/" + pointerEscaper.Replace(key)
	}
	return pointer
}

func operations(at string, from, to values.Map) []Operation {
	var ops []Operation
	keys := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		path := at + "/" + pointerEscaper.Replace(key)
		before, wasMap := from[key].(values.Map)
		after, isMap := to[key].(values.Map)
		switch {
		case wasMap && isMap:
			ops = append(ops, operations(path, before, after)...)
		case values.Equal(from[key], to[key]):
		case to[key] == nil:
			ops = append(ops, Operation{Op: "remove", Path: path})
		default:
			ops = append(ops, Operation{"add", path, to[key]})
		}
	}
	return ops
}
