package trim

import (
	"maps"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Role is what an object is to aicr.
type Role int

const (
	// Foreign is any object that no saved record names.
	Foreign Role = iota
	// Installed is one of a stack that aicr install applies.
	Installed
	// Exported is one of a stack that something else applies.
	Exported
)

const (
	conditionFields = "conditions.type conditions.status conditions.reason conditions.message conditions.observedGeneration"
	eventFields     = `type reason message lastTimestamp eventTime series.lastObservedTime
		involvedObject.apiVersion involvedObject.kind involvedObject.namespace involvedObject.name`
	budgetFields = `spec.selector spec.unhealthyPodEvictionPolicy
		status.disruptionsAllowed status.currentHealthy status.desiredHealthy status.expectedPods`
	// releaseFields has of postRenderers and the like no more than shows that they are there.
	releaseFields = `releaseName targetNamespace storageNamespace chartRef chart.spec.chart chart.spec.version chart.spec.sourceRef
		chart.spec.valuesFiles valuesFrom kubeConfig.secretRef postRenderers.none commonMetadata.none driftDetection.ignore.paths`
)

var (
	fluxFields = " spec.suspend" + under("status", conditionFields+" observedGeneration lastHandledReconcileAt")
	// policyFields has all of the spec, which is Helm's values in another shape.
	policyFields = "spec" + under("status", conditionFields+" conditions.lastTransitionTime state namespace")

	// fieldsByKind is by GROUP/KIND.
	fieldsByKind = map[string]string{
		"/Event":                         eventFields,
		"node.k8s.io/RuntimeClass":       "scheduling",
		"apps/ControllerRevision":        "revision data",
		"policy/PodDisruptionBudget":     budgetFields,
		"resource.k8s.io/ResourceClaim":  under("status.allocation.devices.results", "driver adminAccess"),
		"resource.k8s.io/ResourceSlice":  "spec.driver spec.nodeName spec.devices.name",
		keyOf(gpuoperator.ClusterPolicy): policyFields,
		keyOf(gpuoperator.GPUCluster):    policyFields,
		keyOf(gpuoperator.NVIDIADriver):  policyFields,
		keyOf(flux.Kustomization):        "spec.sourceRef status.lastAppliedRevision" + fluxFields,
		keyOf(flux.HelmRepository):       "spec.url" + fluxFields,
		keyOf(flux.OCIRepository):        "spec.url spec.ref" + under("status.artifact", "revision digest size") + fluxFields,
		keyOf(flux.HelmChart):            under("status.artifact", "revision digest size") + fluxFields,
		keyOf(flux.HelmRelease): under("spec", releaseFields) + fluxFields +
			under("status", "failures helmChart history.status history.chartVersion"),
	}
)

func keyOf(ref object.Ref) string { return ref.Group() + "/" + ref.Kind }

// isOperators picks the resources that the GPU Operator acts on.
func isOperators(o object.Object) bool {
	return gpuoperator.IsPolicy(o.Ref()) || o.Kind() == gpuoperator.NVIDIADriver.Kind
}

// CRD is the kind that defines others.
var CRD = object.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}

// Trimmer trims the objects of one cluster.
type Trimmer struct {
	// variables and annotations are the names of those that the operator's resources ask for in the driver's pods.
	variables, annotations map[string]bool
}

// New returns a Trimmer for a cluster with these objects.
func New(objects []object.Object) Trimmer {
	t := Trimmer{variables: map[string]bool{gpuoperator.ConfigDigestVariable: true}, annotations: map[string]bool{}}
	for _, o := range objects {
		if !isOperators(o) {
			continue
		}
		for _, variable := range append(o.Items("spec", "driver", "env"), o.Items("spec", "env")...) {
			t.variables[variable.Text("name")] = true
		}
		for key := range o.Map("spec", "daemonsets", "annotations") {
			t.annotations[key] = true
		}
	}
	return t
}

// Object returns what is read of an object that is neither a node, a pod nor a Secret.
func (t Trimmer) Object(o object.Object, role Role) object.Object {
	ref := o.Ref()
	fields, isListed := fieldsByKind[keyOf(ref)]
	trimmed := object.Object{}
	switch isOwn := role != Foreign; {
	case keyOf(ref) == keyOf(CRD):
		return definition(o)
	case keyOf(ref) == keyOf(argo.Application):
		trimmed = application(o, isOwn)
	case object.PodSpecPath(ref) != nil:
		trimmed = t.workload(o)
	case keyOf(ref) == keyOf(object.ConfigMap) && isOwn:
		fields = "data"
	case keyOf(ref) == keyOf(object.ConfigMap):
		return Name(o)
	case keyOf(ref) == keyOf(flux.HelmRelease) && isOwn:
		fields += " spec.values spec.dependsOn"
	case isListed:
	case ref.Group() == flux.OCIRepository.Group():
		fields = fluxFields
	case ref.IsCustom() && isOwn: // any part of it may place pods
		fields = "spec"
	}
	maps.Copy(trimmed, pick(o, "apiVersion kind "+fields))
	trimmed["metadata"] = Metadata(o, role)
	return trimmed
}

// definition keeps a CRD's schema without its prose, which is most of it.
func definition(crd object.Object) object.Object {
	trimmed := pick(crd, "apiVersion kind metadata.name spec.group spec.names.kind"+under("spec.versions", "name served schema subresources"))
	var withoutProse func(schema values.Map)
	withoutProse = func(schema values.Map) {
		delete(schema, "description")
		for _, property := range values.At[values.Map](schema, "properties") {
			below, _ := property.(values.Map)
			withoutProse(below)
		}
		for _, key := range []string{"items", "additionalProperties"} {
			if below, isSchema := schema[key].(values.Map); isSchema {
				withoutProse(below)
			}
		}
	}
	for _, version := range object.Object(trimmed).Items("spec", "versions") {
		withoutProse(version.Map("schema", "openAPIV3Schema"))
	}
	return trimmed
}
