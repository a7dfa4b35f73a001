package componentspec

import (
	"slices"
	"strings"
	"time"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/scheduling"
)

// Traits are all that the registry says about a component, beyond its chart.
type Traits struct {
	Rules
	Timeout                               time.Duration
	DisableWait, DisableOpenAPIValidation bool
	HostAccess, CriticalPriority          bool
	Singleton                             bool
	ProvenVersions                        []string
	NodeCountPaths                        []values.Path
	// RetryInstallSoon has Flux try a failed first install again within seconds.
	RetryInstallSoon bool
	// WorkloadSelectors take the labels of pods that hardening must not interrupt.
	WorkloadSelectors []SelectorPath
	Switches          []Switch
	Images            Images
	// GPUClient says that its pods on GPU nodes must leave a node while the driver restarts.
	GPUClient bool
	// WildcardOverrides must stay in the values. A bundle does not carry them.
	WildcardOverrides []WildcardOverride
	// FromNVIDIA says that the entry or the values come from the files of NVIDIA's AICR.
	FromNVIDIA bool
	// Known is the built-in chart that an entry of NVIDIA's registry stands for.
	Known Chart
	// Dead are the paths of such an entry that reach no pod.
	Dead []Refusal
}

// Switch says that the paths below Paths reach a pod only while the boolean at Value is true.
type Switch struct {
	// Paths is the start of the paths that it switches.
	Paths values.Path `json:"paths"`
	// Value is the path of a boolean.
	Value values.Path `json:"value"`
	// Default is the chart's own value there.
	Default bool `json:"default"`
}

// Active returns the rules without the paths that reach no pod under tree: the dead ones,
// those of a manifest that the recipe does not carry, and those that are switched off.
// A switch that the site can turn, because it lies in one of open, counts as on.
func (t Traits) Active(tree values.Map, open []values.Path) Rules {
	var off []values.Path
	for _, s := range t.Switches {
		if !values.Flag(tree, s.Value, s.Default) && !values.Covered(open, s.Value) {
			off = append(off, s.Paths)
		}
	}
	for _, dead := range t.Dead {
		off = append(off, dead.Path)
	}
	inactive := func(p values.Path) bool { return values.Covered(off, p) || IsManifestPath(p) && tree[p[0]] == nil }
	r := t.Rules
	r.Tolerations = slices.DeleteFunc(slices.Clone(r.Tolerations), func(t TolerationPath) bool { return inactive(t.Path) })
	r.Selectors = slices.DeleteFunc(slices.Clone(r.Selectors), func(s SelectorPath) bool { return inactive(s.Path) })
	for i := range r.Tolerations {
		if IsManifestPath(r.Tolerations[i].Path) { // no chart has a default behind a manifest
			r.Tolerations[i].Base = &[]scheduling.Toleration{}
		}
	}
	return r
}

// IsManifestPath reports whether p starts with a manifest's KIND/NAME.
func IsManifestPath(p values.Path) bool {
	kind, _, ok := strings.Cut(p[0], "/")
	return ok && kind != "" && kind[0] >= 'A' && kind[0] <= 'Z' && !strings.Contains(kind, ".")
}
