package gpuoperator

import (
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
)

// FromPolicy returns the operator as a live ClusterPolicy or GPUCluster configures it, whoever installed that. policy may be nil.
// A policy's spec has the chart's values under the same names, but for the two that pick the kinds.
func FromPolicy(policy object.Object, drivers []object.Object, namespace string) Operator {
	o := Operator{Namespace: namespace, Version: policy.Label("app.kubernetes.io/version"), Values: values.Merge(policy.Map("spec"))}
	o.Values = values.Merge(o.Values, values.Map{
		"driver": values.Map{"nvidiaDriverCRD": values.Map{"enabled": values.At[bool](o.Values, "driver", "useNvidiaDriverCRD")}},
	})
	upgrades := values.Map{"autoUpgrade": values.At[bool](o.Values, UpgradePolicyPath.Child("autoUpgrade")...)}
	if limit, _ := values.Get(o.Values, UpgradePolicyPath.Child("maxUnavailable")); values.Equal(limit, 0) {
		upgrades["maxUnavailable"] = "0%" // the chart would take the number for its default
	}
	o.Values = values.Merge(o.Values, values.Map{"driver": values.Map{"upgradePolicy": upgrades}})
	if policy.Kind() == GPUCluster.Kind {
		o.Values["gpuCluster"] = values.Map{"deployCR": true}
	}
	// Only the chart labels a policy with its version. Under OLM, that kind or the field default shows a version that has them.
	hasDefault := slices.ContainsFunc(drivers, func(d object.Object) bool { return d.Map("spec")["default"] != nil })
	if !o.AtLeast("v0.0.0") && (hasDefault || policy.Kind() == GPUCluster.Kind) {
		o.Version = "v26.7.0"
	}
	return o
}
