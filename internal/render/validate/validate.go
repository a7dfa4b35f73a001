// Package validate finds what the cluster would refuse of rendered objects, and the values behind it. It writes to no cluster.
package validate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/render/chart"
)

// Reason is why a field is refused.
type Reason string

// The reasons. Before version 2.8, Flux drops an UnknownField or a Null from a chart's object, and the release goes on.
const (
	UnknownField Reason = "unknown field"
	Null         Reason = "null"
	WrongType    Reason = "wrong type"
	Duplicate    Reason = "duplicate"
	Invalid      Reason = "invalid"
	BadImage     Reason = "bad image"
	NotServed    Reason = "not served"
)

// Refusal is one thing wrong with an object.
type Refusal struct {
	Reason Reason
	Field  Field
	// Detail continues a sentence that starts with the field.
	Detail string
}

// Verdict is what is known about an object.
type Verdict struct {
	Refusals []Refusal
	// Unchecked says why the object's fields could not be validated, or is "".
	Unchecked string
}

// Target is the cluster that objects are meant for.
type Target struct {
	chart.Cluster
	// LiveCRD returns the cluster's CRD for a kind, or nil if it has none or may not be read.
	// It is nil itself where there is no cluster, and Cluster is an assumption.
	LiveCRD func(context.Context, object.Ref) (object.Object, error)
	// Incomplete says that some chart was not rendered, so that the stack may bring more CRDs.
	Incomplete bool
}

// Validator judges objects as a server-side apply would. It is safe for concurrent use.
type Validator struct {
	target Target
	crds   map[schema.GroupKind]*chart.Doc
	judges parallel.Once[schema.GroupVersionKind, judge]
}

// New returns a Validator for a target that also gets the CRDs among docs. A CRD is parsed only if an object needs it.
func New(target Target, docs []*chart.Doc) *Validator {
	v := &Validator{target: target, crds: map[schema.GroupKind]*chart.Doc{}}
	for _, doc := range docs {
		for kind, crd := range doc.Definitions() {
			v.crds[kind] = crd
		}
	}
	return v
}

// Object judges o. An error means that the cluster could not be asked.
func (v *Validator) Object(ctx context.Context, o object.Object) (verdict Verdict, err error) {
	o = values.From(o).(values.Map) // Kubernetes' code takes only the types that JSON decodes to
	kind := schema.FromAPIVersionAndKind(o.Ref().APIVersion, o.Kind())
	if v.crds[kind.GroupKind()] == nil && chart.IsBuiltInGroup(kind.Group) {
		verdict = v.builtIn(o, kind)
	} else if verdict, err = v.custom(ctx, o, kind); err != nil {
		return verdict, err
	}
	verdict.Refusals = append(verdict.Refusals, badImages(o)...)
	slices.SortStableFunc(verdict.Refusals, func(a, b Refusal) int { return strings.Compare(a.Field.String(), b.Field.String()) })
	// One mistake can break several rules.
	verdict.Refusals = slices.CompactFunc(verdict.Refusals, func(a, b Refusal) bool {
		return len(a.Field) > 0 && slices.Equal(a.Field, b.Field)
	})
	return verdict, nil
}

func (v *Validator) hasCluster() bool { return v.target.LiveCRD != nil }

func (v *Validator) serves(kind schema.GroupVersionKind) bool {
	return slices.Contains(v.target.APIs, kind.GroupVersion().String()+"/"+kind.Kind)
}

func notServed(kind schema.GroupVersionKind, format string, args ...any) Verdict {
	detail := fmt.Sprintf("is %s, ", kind.GroupVersion()) + fmt.Sprintf(format, args...)
	return Verdict{Refusals: []Refusal{{NotServed, Field{"apiVersion"}, detail}}}
}

func (v *Validator) custom(ctx context.Context, o object.Object, kind schema.GroupVersionKind) (Verdict, error) {
	judge, err := v.judges.Do(ctx, kind, func() (judge, error) { return v.judgeFor(ctx, kind) })
	if err != nil {
		return Verdict{}, err
	}
	return judge(ctx, o), nil
}

// judge gives the verdict on objects of one kind.
type judge func(context.Context, object.Object) Verdict

func always(verdict Verdict) judge {
	return func(context.Context, object.Object) Verdict { return verdict }
}

// judgeFor prefers the stack's own CRD, which an install or an upgrade puts in place of the cluster's.
func (v *Validator) judgeFor(ctx context.Context, kind schema.GroupVersionKind) (judge, error) {
	doc := v.crds[kind.GroupKind()]
	switch {
	case doc != nil:
		crd, err := doc.CRD()
		if err != nil {
			return always(Verdict{Unchecked: err.Error()}), nil //nolint:nilerr // the verdict carries it
		}
		return judgeBy(crd, kind), nil
	case !v.hasCluster():
		return always(Verdict{Unchecked: "the bundle has no CRD for it, and there is no cluster to ask"}), nil
	case !v.serves(kind) && v.target.Incomplete:
		return always(Verdict{Unchecked: "its CRD is neither in the cluster nor in a chart that was rendered"}), nil
	case !v.serves(kind):
		return always(notServed(kind, "in which the cluster serves no %s, and the bundle has no CRD for it", kind.Kind)), nil
	}
	live, err := v.target.LiveCRD(ctx, object.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind})
	if err != nil {
		return nil, err
	}
	if live == nil {
		return always(Verdict{Unchecked: "the bundle has no CRD for it, and none could be read from the cluster"}), nil
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := values.To(live, &crd); err != nil {
		return nil, fmt.Errorf("%s: %w", live.Ref(), err)
	}
	return judgeBy(&crd, kind), nil
}

func nameOf(o object.Object) string {
	return o.Kind() + "/" + cmp.Or(o.Name(), o.Text("metadata", "generateName"))
}
