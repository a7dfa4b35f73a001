package mirror

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/ocirepo"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/render/images"
)

// architectures returns those of the Linux nodes. complete says that no node needs an image for anything else.
func architectures(clusters []Cluster) (all []string, complete bool) {
	complete = true
	for _, c := range clusters {
		complete = complete && len(c.Nodes) > 0
		for _, n := range c.Nodes {
			if architecture := n.Labels[corev1.LabelArchStable]; architecture != "" && !n.IsWindows() {
				all = append(all, architecture)
			} else {
				complete = false
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all), complete
}

// pulls are the images that one cluster's nodes of one architecture pull.
type pulls struct {
	architecture string
	// certain are some of possible. The pods of the others may all run on the cluster's other architectures.
	possible, certain []string
}

func pullsOf(stack *desired.Stack, found []images.Image, nodes []node.Node) (all []pulls) {
	nodes, _ = node.WithGPUsSettled(nodes, nil, true)
	byArchitecture := map[string][]node.Node{}
	for _, n := range nodes {
		if !n.IsWindows() {
			architecture := n.Labels[corev1.LabelArchStable]
			byArchitecture[architecture] = append(byArchitecture[architecture], n)
		}
	}
	for _, architecture := range slices.Sorted(maps.Keys(byArchitecture)) {
		withGPU := slices.DeleteFunc(byArchitecture[architecture], func(n node.Node) bool { return !n.HasGPU })
		var possible, certain images.List
		possible.AddStack(stack, found, withGPU)
		switch {
		case len(byArchitecture) == 1:
			certain = possible
		case len(withGPU) > 0:
			certain.AddStack(stack, slices.DeleteFunc(slices.Clone(found), mayAvoidGPUNodes), withGPU)
		}
		all = append(all, pulls{architecture, possible.Images, certain.Images})
	}
	return all
}

func mayAvoidGPUNodes(image images.Image) bool {
	kind, _, _ := strings.Cut(image.Object, "/")
	return !slices.Contains([]string{"DaemonSet", "ClusterPolicy", "NVIDIADriver"}, kind)
}

// missingArchitectures has a finding for each architecture that the image lacks, and that a node which pulls it has.
func missingArchitectures(image ocirepo.CopiedImage, all []pulls) (findings []finding.Finding) {
	for _, architecture := range image.Lacks {
		var isCertain, isPossible bool
		for _, p := range all {
			isCertain = isCertain || p.architecture == architecture && slices.Contains(p.certain, image.Name)
			isPossible = isPossible || p.architecture == architecture && slices.Contains(p.possible, image.Name)
		}
		switch {
		case isCertain:
			fix := finding.Advise("choose a version that is built for %s; from a folder, first mirror to it for those nodes", architecture)
			f := finding.Errorf(NotCopied, "the source has no %s for %s, so those nodes cannot run it", image.Name, architecture)
			findings = append(findings, f.About("", image.Name, architecture).WithFix(fix))
		case isPossible:
			const format = "the source has no %s for %s, so its pods must stay off those nodes"
			findings = append(findings, finding.Warningf(NotCopied, format, image.Name, architecture).About("", image.Name, architecture))
		}
	}
	return findings
}
