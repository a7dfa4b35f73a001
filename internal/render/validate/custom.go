package validate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
)

// customSchema is one version of a CRD, as the API server holds it.
type customSchema struct {
	structural *structuralschema.Structural
	openAPI    validation.SchemaValidator
	// rules is nil for a schema without CEL.
	rules *cel.Validator
	// dropsStatus says that the status is a subresource, which an apply does not write.
	dropsStatus bool
}

func judgeBy(crd *apiextensionsv1.CustomResourceDefinition, kind schema.GroupVersionKind) judge {
	var served []string
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		served = append(served, version.Name)
		if version.Name != kind.Version {
			continue
		}
		s, err := compile(version)
		if err != nil {
			return always(Verdict{Unchecked: fmt.Sprintf("its CRD has no usable schema: %v", err)})
		}
		return func(ctx context.Context, o object.Object) Verdict { return Verdict{Refusals: s.refusals(ctx, o)} }
	}
	return always(notServed(kind, "and its CRD serves only [%s]", strings.Join(served, ", ")))
}

func compile(version apiextensionsv1.CustomResourceDefinitionVersion) (*customSchema, error) {
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return nil, fmt.Errorf("%s lacks openAPIV3Schema", version.Name)
	}
	var props apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil)
	if err != nil {
		return nil, err
	}
	s := &customSchema{dropsStatus: version.Subresources != nil && version.Subresources.Status != nil}
	if s.structural, err = structuralschema.NewStructural(&props); err != nil {
		return nil, err
	}
	if s.openAPI, _, err = validation.NewSchemaValidator(&props); err != nil {
		return nil, err
	}
	s.rules = cel.NewValidator(s.structural, true, celconfig.PerCallLimit)
	return s, nil
}

// refusals takes the API server's steps in its order. Unlike a create, a server-side apply does not drop nulls first.
func (s *customSchema) refusals(ctx context.Context, o object.Object) []Refusal {
	refusals := metadataRefusals(o, apivalidation.NameIsDNSSubdomain)
	stored := values.DeepCopy(o)
	unknown := pruning.PruneWithOptions(stored, s.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	for _, path := range unknown {
		f := locate(o, path)
		refusals = append(refusals, Refusal{UnknownField, f, "is not a field of its CRD" + s.suggestion(f)})
	}
	defaulting.Default(stored, s.structural)
	if s.dropsStatus {
		delete(stored, "status")
	}
	errs := validation.ValidateCustomResource(nil, stored, s.openAPI)
	errs = append(errs, objectmeta.Validate(ctx, nil, stored, s.structural, false)...)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structural, stored)...)
	if len(errs) == 0 { // the rules count on the types
		errs, _ = s.rules.Validate(ctx, nil, s.structural, stored, nil, celconfig.RuntimeCELCostBudget)
	}
	return append(refusals, refusalsOf(stored, errs)...)
}

// suggestion names the field that an unknown one may be a slip for.
func (s *customSchema) suggestion(f Field) string {
	parent := s.structural
	for _, step := range f[:len(f)-1] {
		key, isKey := step.(string)
		property, isProperty := parent.Properties[key]
		switch {
		case !isKey:
			parent = parent.Items
		case isProperty:
			parent = &property
		case parent.AdditionalProperties != nil:
			parent = parent.AdditionalProperties.Structural
		default:
			return ""
		}
		if parent == nil {
			return ""
		}
	}
	if nearest, found := suggest.Nearest(fmt.Sprint(f[len(f)-1]), slices.Sorted(maps.Keys(parent.Properties)), 2); found {
		return fmt.Sprintf(" (the nearest is %s)", nearest)
	}
	return ""
}
