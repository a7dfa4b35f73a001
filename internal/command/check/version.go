package check

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"

	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/render/chart"
)

// forNodes returns a renderer for the oldest kubelet among nodes, or the given one if none says its version.
func forNodes(renderer chart.Renderer, nodes []node.Node) chart.Renderer {
	var oldest node.Node
	var lowest *version.Version
	for _, n := range nodes {
		if v, err := version.ParseSemantic(n.KubeletVersion); err == nil && (lowest == nil || v.LessThan(lowest)) {
			oldest = n
			lowest = v
		}
	}
	own, err := chart.Assuming(renderer.Finder, oldest.KubeletVersion)
	if err != nil {
		return renderer
	}
	own.Assumption += fmt.Sprintf(". That is the lowest kubelet version of the nodes, on %s; --kube-version sets another", oldest.Name)
	return own
}
