package recipe

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/pkg/scheduling"
)

// entry is one component of the registry file. docs/reference/formats.md describes each field.
type entry struct {
	// Name is what recipes call the component.
	Name string `json:"name"`
	// DisplayName has no effect; NVIDIA's registry has it.
	DisplayName string `json:"displayName"`
	// ValueOverrideKeys are its aliases.
	ValueOverrideKeys []string `json:"valueOverrideKeys"`
	// Helm names the chart, and says how it is installed.
	Helm helmEntry `json:"helm"`
	// HostAccess gives its namespace the Pod Security level privileged.
	HostAccess bool `json:"hostAccess"`
	// CriticalPriority gives its namespace the ResourceQuota that GKE asks for.
	CriticalPriority bool `json:"criticalPriority"`
	// PlainVersion keeps Flux from adding +DIGEST to the chart's version, for a chart that puts it in a label. Flux then cannot pin it.
	PlainVersion bool `json:"plainVersion"`
	// Singleton says that a cluster can have only one release of the chart.
	Singleton bool `json:"singleton"`
	// Values are the Helm values that every recipe starts from.
	Values values.Map `json:"values"`
	// NodeScheduling lists the values that place its pods.
	NodeScheduling nodeScheduling `json:"nodeScheduling"`
	// Images lists the values that say where its images come from.
	Images imagesEntry `json:"images"`
	nvidiaEntry
}

type helmEntry struct {
	// DefaultRepository is an https:// or oci:// address, without the chart's name.
	DefaultRepository string `json:"defaultRepository"`
	// DefaultChart is the chart's name, if that is not the component's.
	DefaultChart string `json:"defaultChart"`
	// DefaultVersion is for recipes that name none.
	DefaultVersion string `json:"defaultVersion"`
	// DefaultNamespace is for recipes that name none.
	DefaultNamespace string `json:"defaultNamespace"`
	// ProvenVersions are those that aicr recipe lint has passed.
	ProvenVersions []string `json:"provenVersions"`
	// Timeout is for each Helm action, like 15m.
	Timeout duration `json:"timeout"`
	// DisableWait keeps Flux from waiting for its pods.
	DisableWait bool `json:"disableWait"`
	// DisableOpenAPIValidation is as on a HelmRelease.
	DisableOpenAPIValidation bool `json:"disableOpenAPIValidation"`
}

type nodeScheduling struct {
	// Accelerated has the paths of pods that belong on GPU nodes.
	Accelerated classPaths `json:"accelerated"`
	// System has the paths of controllers. A toleration path under both is for all nodes.
	System classPaths `json:"system"`
	// BaseTolerations are the chart's own lists, by path.
	BaseTolerations baseLists `json:"baseTolerations"`
	// ByVersion has the lists that differ in other versions. A later entry wins.
	ByVersion []versionedBase `json:"byVersion"`
	// Switches name the values that turn workloads on and off.
	Switches []componentspec.Switch `json:"switches"`
	// GateExempt gives the reason for each path whose list may pass the gate.
	GateExempt map[string]string `json:"gateExempt"`
	// Refused are values that would do nothing, or harm.
	Refused []componentspec.Refusal `json:"refused"`
	// OtherPods gives the reason for each workload that no path reaches.
	OtherPods map[string]string `json:"otherPods"`
	// SetsNodeLabels are the prefixes of the node labels that it sets for its own DaemonSets.
	SetsNodeLabels []string `json:"setsNodeLabels"`
	// NodeCountPaths take the number of aicr bundle --nodes.
	NodeCountPaths []values.Path `json:"nodeCountPaths"`
}

type classPaths struct {
	// TolerationPaths each hold a list of tolerations.
	TolerationPaths []values.Path `json:"tolerationPaths"`
	// NodeSelectorPaths each hold a node selector.
	NodeSelectorPaths []values.Path `json:"nodeSelectorPaths"`
	// TaintStrPaths hold the gate that a hardening operator lifts.
	TaintStrPaths []values.Path `json:"taintStrPaths"`
	// TaintPaths have no effect; NVIDIA's registry has them.
	TaintPaths []values.Path `json:"taintPaths"`
}

type baseLists map[string][]scheduling.Toleration

type versionedBase struct {
	// Versions is a range, like "<2.0.0".
	Versions constraint `json:"versions"`
	// BaseTolerations are the lists that differ there.
	BaseTolerations baseLists `json:"baseTolerations"`
}

type imagesEntry struct {
	componentspec.Images
	// ByVersion has what differs in other versions. A later entry wins.
	ByVersion []versionedImages `json:"byVersion"`
}

type versionedImages struct {
	// Versions is a range, like "<2.0.0".
	Versions constraint `json:"versions"`
	componentspec.Images
	// Without are the paths that these versions lack.
	Without []string `json:"without"`
}

// at returns the image paths as they are at one chart version.
func (e imagesEntry) at(version string) componentspec.Images {
	out := componentspec.Images{Paths: map[string]string{}, PullSecrets: map[string]componentspec.SecretForm{}}
	out.NoPullSecret = e.NoPullSecret
	for i, layer := range append([]versionedImages{{Images: e.Images}}, e.ByVersion...) {
		if i > 0 && !layer.Versions.holds(version) {
			continue
		}
		maps.Copy(out.Paths, layer.Paths)
		maps.Copy(out.PullSecrets, layer.PullSecrets)
		for _, path := range layer.Without {
			delete(out.Paths, path)
			delete(out.PullSecrets, path)
		}
	}
	return out
}

type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a duration: write it like 15m", text)
	}
	*d = duration(parsed)
	return nil
}

type constraint struct{ parsed *semver.Constraints }

func (c *constraint) UnmarshalText(text []byte) (err error) {
	c.parsed, err = semver.NewConstraint(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a range of versions: write it like \"<2.0.0\"", text)
	}
	return nil
}

func (c constraint) holds(version string) bool {
	v, err := semver.NewVersion(version)
	if err != nil || c.parsed == nil {
		return false
	}
	return c.parsed.Check(semver.New(v.Major(), v.Minor(), v.Patch(), "", ""))
}

func (e entry) validName() error {
	if len(e.Name) > helm.MaxReleaseName {
		return fmt.Errorf("the name %s has %d characters, and a Helm release's may have %d; shorten it",
			e.Name, len(e.Name), helm.MaxReleaseName)
	}
	if len(validation.IsDNS1123Label(e.Name)) > 0 {
		return fmt.Errorf("invalid component name %q: use lower-case letters, digits and '-'", e.Name)
	}
	return nil
}

func (e entry) Validate() error {
	if err := e.validName(); err != nil {
		return err
	}
	s := e.NodeScheduling
	paths := values.Strings(slices.Concat(s.Accelerated.TolerationPaths, s.System.TolerationPaths))
	named := slices.Concat(slices.Sorted(maps.Keys(s.BaseTolerations)), slices.Sorted(maps.Keys(s.GateExempt)))
	for _, versioned := range s.ByVersion {
		if versioned.Versions.parsed == nil {
			return fmt.Errorf("%s: each entry of byVersion needs versions, like \"<2.0.0\"", e.Name)
		}
		named = append(named, slices.Sorted(maps.Keys(versioned.BaseTolerations))...)
	}
	if slices.ContainsFunc(e.Images.ByVersion, func(v versionedImages) bool { return v.Versions.parsed == nil }) {
		return fmt.Errorf("%s: each entry of images.byVersion needs versions, like \"<2.0.0\"", e.Name)
	}
	for _, path := range named {
		if !slices.Contains(paths, path) {
			return fmt.Errorf("%s: not among its tolerationPaths: %w", e.Name, suggest.Unknown("path", path, paths))
		}
	}
	if slices.ContainsFunc(s.Switches, func(s componentspec.Switch) bool { return s.Paths == nil || s.Value == nil }) {
		return fmt.Errorf("%s: each switch needs paths and value", e.Name)
	}
	if slices.ContainsFunc(s.Refused, func(r componentspec.Refusal) bool { return r.Path == nil || r.Reason == "" }) {
		return fmt.Errorf("%s: each entry of refused needs path and reason", e.Name)
	}
	return nil
}

// chartName drops the repository alias that NVIDIA's registry puts in front.
func (h helmEntry) chartName() string {
	return h.DefaultChart[strings.LastIndex(h.DefaultChart, "/")+1:]
}

// rules returns the entry's paths as they are at one chart version.
func (s nodeScheduling) rules(version string) componentspec.Rules {
	base := baseLists{}
	maps.Copy(base, s.BaseTolerations)
	for _, versioned := range s.ByVersion {
		if versioned.Versions.holds(version) {
			maps.Copy(base, versioned.BaseTolerations)
		}
	}
	r := componentspec.Rules{
		GatePaths:      slices.Concat(s.Accelerated.TaintStrPaths, s.System.TaintStrPaths),
		Refused:        s.Refused,
		OtherPods:      s.OtherPods,
		SetsNodeLabels: s.SetsNodeLabels,
	}
	eachPath(s.Accelerated.TolerationPaths, s.System.TolerationPaths, func(p values.Path, class scheduling.Class) {
		t := componentspec.TolerationPath{Path: p, Class: class, GateExempt: s.GateExempt[p.String()]}
		if list, known := base[p.String()]; known {
			list = append([]scheduling.Toleration{}, list...)
			t.Base = &list
		}
		r.Tolerations = append(r.Tolerations, t)
	})
	eachPath(s.Accelerated.NodeSelectorPaths, s.System.NodeSelectorPaths, func(p values.Path, class scheduling.Class) {
		if class != scheduling.AllNodes {
			r.Selectors = append(r.Selectors, componentspec.SelectorPath{Path: p, Class: class})
		}
	})
	return r
}

// eachPath visits each path once. One that both classes list belongs to a pod for all nodes.
func eachPath(accelerated, system []values.Path, visit func(values.Path, scheduling.Class)) {
	all := slices.Concat(accelerated, system)
	for i, p := range all {
		switch {
		case slices.ContainsFunc(all[:i], p.Equal):
		case i >= len(accelerated):
			visit(p, scheduling.System)
		case slices.ContainsFunc(system, p.Equal):
			visit(p, scheduling.AllNodes)
		default:
			visit(p, scheduling.Accelerated)
		}
	}
}
