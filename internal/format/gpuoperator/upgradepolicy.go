package gpuoperator

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"

	"aicr.example/aicr/internal/base/values"
)

// UpgradePolicyPath is where the chart's values have the upgrade policy.
var UpgradePolicyPath = values.Path{"driver", "upgradePolicy"}

// UpgradePolicy is how the operator takes a driver's nodes through an upgrade, with the defaults filled in.
type UpgradePolicy struct {
	// Pool is the NVIDIADriver whose policy it is, or "" for the ClusterPolicy. The nodes of a pool share its slots.
	Pool string `json:"-"`
	// Automatic says that the operator upgrades at all.
	Automatic bool `json:"-"`
	// MaxParallelUpgrades is 0 for no limit.
	MaxParallelUpgrades int                `json:"maxParallelUpgrades"`
	MaxUnavailable      intstr.IntOrString `json:"-"`
	WaitForCompletion   struct {
		PodSelector string `json:"podSelector"`
		// TimeoutSeconds is 0 for no limit.
		TimeoutSeconds int `json:"timeoutSeconds"`
	} `json:"waitForCompletion"`
	// PodDeletion evicts the GPU pods. Where that fails, Drain takes over if it is enabled.
	PodDeletion EvictionRules `json:"podDeletion"`
	Drain       EvictionRules `json:"drain"`
}

// EvictionRules are the options of kubectl drain that a policy sets.
type EvictionRules struct {
	Enable         bool   `json:"enable"`
	Force          bool   `json:"force"`
	DeleteEmptyDir bool   `json:"deleteEmptyDir"`
	PodSelector    string `json:"podSelector"`
	TimeoutSeconds int    `json:"timeoutSeconds"`
}

// UpgradePolicy returns that of d. It follows the chart's templates, and the defaults of the CRDs.
func (o Operator) UpgradePolicy(d Driver) UpgradePolicy {
	policy := UpgradePolicy{Automatic: o.Upgrades(d), MaxParallelUpgrades: 1, MaxUnavailable: intstr.FromString("25%")}
	policy.PodDeletion.TimeoutSeconds = 300

	tree := values.Merge(values.At[values.Map](o.Values, UpgradePolicyPath...))
	if rules, found := tree["gpuPodDeletion"]; found {
		tree["podDeletion"] = rules
	}
	if values.Equal(tree["maxUnavailable"], 0) { // the chart takes the number 0 for its default
		delete(tree, "maxUnavailable")
	}
	if d.Name != "" && o.PoolsUpgradeThemselves() {
		policy.Pool = d.Name
		if !d.FromChart && !d.FromSite {
			tree = nil
		}
		tree = values.Merge(tree, values.At[values.Map](d.Spec, "upgradePolicy"))
	}

	_ = values.To(tree, &policy) // a value of the wrong type keeps its default here, and the API server refuses it
	if limit := tree["maxUnavailable"]; limit != nil && limit != "" {
		policy.MaxUnavailable = intstr.Parse(fmt.Sprint(limit))
	}
	return policy
}

// UnavailableLimit is how many of a pool's nodes may be cordoned or not ready. One that cannot be read stops the operator too.
func (p UpgradePolicy) UnavailableLimit(nodes int) int {
	limit, _ := intstr.GetScaledValueFromIntOrPercent(&p.MaxUnavailable, nodes, true)
	return limit
}

// IsPaused reports whether the policy lets no node be unavailable, so that outdated pods wait.
func (p UpgradePolicy) IsPaused() bool { return p.UnavailableLimit(1) == 0 }
