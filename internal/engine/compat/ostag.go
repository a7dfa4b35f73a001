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
