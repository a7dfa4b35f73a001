package compat

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/engine/finding"
)

const (
	// UnsupportedKubernetes is a Kubernetes that NVIDIA has not validated the operator with.
	UnsupportedKubernetes finding.Kind = "unsupported-kubernetes"
	// SkipsRelease is an upgrade of the operator by more than one release.
	SkipsRelease finding.Kind = "skips-release"
)

func checkKubernetes(in Input) (findings []finding.Finding) {
	operator := in.Stack.Operator
	supported, known := supportOf(operator.Version)
	if !known {
		return []finding.Finding{notChecked("aicr does not know which Kubernetes the GPU Operator %s supports", operator.Version)}
	}
	nodesByMinor := in.kubernetesMinors()
	if len(nodesByMinor) == 0 {
		return []finding.Finding{notChecked("nothing tells the version of Kubernetes, so it was not checked; --kube-version names it")}
	}
	for _, minor := range slices.Sorted(maps.Keys(nodesByMinor)) {
		if supported.hasKubernetes(minor) {
			continue
		}
		span := supported.Kubernetes.Oldest + " to " + supported.Kubernetes.Newest
		f := finding.Warningf(UnsupportedKubernetes,
			"NVIDIA supports the GPU Operator %s on Kubernetes %s, and this is %s", operator.Version, span, minor)
		f.Fix = finding.Advise("use Kubernetes %s", span)
		for _, other := range table().Operators {
			if other.hasKubernetes(minor) {
				f.Fix = finding.Advise("use Kubernetes %s, or a bundle with the GPU Operator %s", span, other.Version)
			}
		}
		findings = append(findings, f.About(operator.Component, "").OnNodes(nodesByMinor[minor]))
	}
	return findings
}

// kubernetesMinors returns the cluster's version, like 1.34, or where that is not known each kubelet's with its nodes.
func (in Input) kubernetesMinors() map[string][]string {
	if v := parseVersion(in.KubeVersion).minor(); v != nil {
		return map[string][]string{fmt.Sprintf("%d.%d", v[0], v[1]): nil}
	}
	nodesByMinor := map[string][]string{}
	for _, n := range in.Nodes {
		if v := parseVersion(n.KubeletVersion).minor(); v != nil {
			minor := fmt.Sprintf("%d.%d", v[0], v[1])
			nodesByMinor[minor] = append(nodesByMinor[minor], n.Name)
		}
	}
	return nodesByMinor
}

func (s support) hasKubernetes(minor string) bool {
	v := parseVersion(minor)
	return v.compare(parseVersion(s.Kubernetes.Oldest)) >= 0 && v.compare(parseVersion(s.Kubernetes.Newest)) <= 0
}

func checkUpgrade(in Input) []finding.Finding {
	operator := in.Stack.Operator
	from := parseVersion(in.InstalledOperator).minor()
	to := parseVersion(operator.Version).minor()
	if from == nil || to == nil || from.compare(to) >= 0 {
		return nil
	}
	releases := table().Releases
	var skipped []string
	for _, release := range releases {
		if v := parseVersion(release); from.compare(v) < 0 && to.compare(v) > 0 {
			skipped = append(skipped, release)
		}
	}
	if len(skipped) > 0 {
		const format = "this takes the GPU Operator from %s to %s, and NVIDIA supports an upgrade only as far as the next release"
		f := finding.Warningf(SkipsRelease, format, in.InstalledOperator, operator.Version).About(operator.Component, "")
		return []finding.Finding{f.WithFix(finding.Advise("first install a bundle with %s", strings.Join(skipped, ", then one with ")))}
	}
	if to.compare(parseVersion(releases[len(releases)-1])) > 0 {
		const format = "aicr does not know whether the GPU Operator has a release between %s and %s, which an upgrade must not skip"
		return []finding.Finding{notChecked(format, in.InstalledOperator, operator.Version)}
	}
	return nil
}

func notChecked(format string, args ...any) finding.Finding {
	return finding.Notef(NotChecked, format, args...)
}
