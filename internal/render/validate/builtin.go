package validate

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/render/chart"
)

// converter holds the schema by which a server-side apply reads the built-in kinds.
var converter = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

func (v *Validator) builtIn(o object.Object, kind schema.GroupVersionKind) Verdict {
	switch {
	case v.hasCluster() && !v.serves(kind):
		return notServed(kind, "in which the cluster serves no %s", kind.Kind)
	case !v.hasCluster() && !chart.HasAPI(v.target.Version, kind):
		return notServed(kind, "in which Kubernetes %s has no %s", v.target.Version, kind.Kind)
	case kind.Kind == "CustomResourceDefinition":
		return Verdict{}
	case !scheme.Scheme.Recognizes(kind):
		return Verdict{Unchecked: "aicr has no schema for it"}
	}
	refusals, err := typeRefusals(o)
	if err != nil {
		return Verdict{Unchecked: "aicr has no schema for it"}
	}
	if len(refusals) == 0 {
		refusals = valueRefusals(o, kind)
	}
	verdict := Verdict{Refusals: refusals}
	if !v.hasCluster() && !chart.IsStable(kind.Version) {
		verdict.Unchecked = "a cluster may have to switch on an alpha or beta API, and there is none to ask"
	}
	return verdict
}

// typeRefusals finds unknown fields, wrong types and repeated list keys.
func typeRefusals(o object.Object) (refusals []Refusal, err error) {
	_, err = converter().ObjectToTyped(&unstructured.Unstructured{Object: o})
	errs, isInvalid := errors.AsType[typed.ValidationErrors](err)
	if !isInvalid {
		return nil, err
	}
	for _, e := range errs {
		f := locate(o, e.Path)
		if wanted, isType := strings.CutPrefix(e.ErrorMessage, "expected "); isType {
			refusals = append(refusals, wrongType(o, f, strings.TrimSuffix(strings.Fields(wanted)[0], ",")))
		} else if key, repeats := strings.CutPrefix(e.ErrorMessage, "duplicate entries for key "); repeats {
			refusals = append(refusals, Refusal{Duplicate, f, "has two entries for " + key})
		} else if e.ErrorMessage == "field not declared in schema" {
			refusals = append(refusals, Refusal{UnknownField, f, "is not a field of that kind"})
		} else {
			refusals = append(refusals, Refusal{Invalid, f, "is invalid: " + e.ErrorMessage})
		}
	}
	return refusals, nil
}

// valueRefusals judges an object whose fields have the right types.
func valueRefusals(o object.Object, kind schema.GroupVersionKind) []Refusal {
	decoded, _ := scheme.Scheme.New(kind) // the caller has seen that the scheme has it
	if err := values.To(o, decoded); err != nil {
		if refusals := badQuantities(o); len(refusals) > 0 {
			return refusals
		}
		return []Refusal{{Invalid, nil, "cannot be decoded: " + err.Error()}}
	}
	return append(metadataRefusals(o, nameRule(kind)), refusalsOf(o, podErrors(o))...)
}

// badQuantities names the fields behind a decoding error that names none.
func badQuantities(o object.Object) (refusals []Refusal) {
	visit(nil, values.Map(o), func(f Field, v any) {
		text, isText := v.(string)
		if !isText || len(f) < 2 || (f[len(f)-2] != "limits" && f[len(f)-2] != "requests" && f[len(f)-2] != "hard") {
			return
		}
		if _, err := resource.ParseQuantity(text); err != nil {
			refusals = append(refusals, Refusal{Invalid, f, fmt.Sprintf("is %q, and must be a quantity like 500m or 2Gi", text)})
		}
	})
	return refusals
}

// nameRule is the loosest one for a kind whose own is not known here.
func nameRule(kind schema.GroupVersionKind) apivalidation.ValidateNameFunc {
	switch {
	case kind.Group == "" && (kind.Kind == "Service" || kind.Kind == "Namespace"):
		return apivalidation.NameIsDNSLabel
	case kind.Group == "" || kind.Group == "apps" || kind.Group == "batch":
		return apivalidation.NameIsDNSSubdomain
	}
	return func(name string, _ bool) []string { return content.IsPathSegmentName(name) }
}

func metadataRefusals(o object.Object, name apivalidation.ValidateNameFunc) []Refusal {
	// The metadata of every kind has one schema, so any kind can stand in for a custom one.
	asConfigMap := object.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": o["metadata"]}
	if refusals, _ := typeRefusals(asConfigMap); len(refusals) > 0 {
		return refusals
	}
	var meta metav1.ObjectMeta
	if err := values.To(o["metadata"], &meta); err != nil {
		return []Refusal{{Invalid, Field{"metadata"}, "cannot be decoded: " + err.Error()}}
	}
	if meta.Name == "" {
		meta.Name = meta.GenerateName + "x"
	}
	meta.Namespace = "" // Helm supplies it, or the API server drops it
	return refusalsOf(o, apivalidation.ValidateObjectMeta(&meta, false, name, field.NewPath("metadata")))
}

// Canonical passes o through its Kubernetes type, which gives each value one spelling. An object that fits none stays as it is.
func Canonical(o object.Object) object.Object {
	decoded, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(o.Ref().APIVersion, o.Kind()))
	if err != nil || values.To(o, decoded) != nil {
		return o
	}
	return object.From(decoded)
}
