package compat

import (
	"strings"

	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// OSTag returns what the operator appends to a driver's version to get the image's tag for a node, like ubuntu24.04 or rhel9.
func OSTag(n node.Node, operator gpuoperator.Operator) (tag string, known bool) {
	system, known := n.System()
	for _, rule := range table().MajorOnlyTags {
		if rule.System == system.ID && operator.AtLeast(rule.Since) && parseVersion(system.Version).compare(parseVersion(rule.From)) >= 0 {
			system.Version, _, _ = strings.Cut(system.Version, ".")
		}
	}
	return system.ID + system.Version, known
}

// TagSuffix returns all that the operator appends to the version in a per-system image's tag: -OS, or if precompiled -KERNEL-OS.
func TagSuffix(n node.Node, operator gpuoperator.Operator, precompiled bool) (suffix string, known bool) {
	system, known := OSTag(n, operator)
	if !precompiled {
		return "-" + system, known
	}
	return "-" + n.Kernel() + "-" + system, known && n.Kernel() != ""
}
