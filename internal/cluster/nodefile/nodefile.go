// Package nodefile reads the nodes that kubectl saved, for commands that work without a cluster.
package nodefile

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/engine/node"
)

const (
	// maxSize is about ten times a list of the 5,000 nodes that Kubernetes supports.
	maxSize = 1 << 30
	// maxYAMLItems is enough for those 5,000. The YAML parser takes several hundred bytes for each.
	maxYAMLItems = 3_000_000
)

// document is a list of nodes, or one node.
type document struct {
	item
	Items []item `json:"items"`
}

// Read reads what kubectl get nodes -o yaml or -o json saved, or a single node.
func Read(path string) ([]node.Node, error) {
	data, err := yamlfile.ReadLimited(path, maxSize)
	if err != nil {
		return nil, err
	}
	doc, err := decode(yamlfile.Reader{Name: path, Lenient: true}, data)
	if err != nil {
		return nil, hint.Wrap(err).WithHint("save the nodes with kubectl get nodes -o json")
	}
	items := doc.Items
	isNodeWithoutKind := doc.Kind == "" && doc.Metadata.Name != "" && doc.Items == nil
	if isNodeWithoutKind || doc.Kind != "" && doc.Kind != "List" && doc.Kind != "NodeList" {
		items = []item{doc.item}
	}
	if len(items) == 0 {
		return nil, fmt.Errorf("%s holds no node: save them with kubectl get nodes -o yaml", path)
	}
	nodes := make([]node.Node, len(items))
	seen := map[string]bool{}
	for i, it := range items {
		if err := it.check(); err != nil {
			return nil, fmt.Errorf("%s: entry %d: %w", path, i+1, err)
		}
		if seen[it.Metadata.Name] {
			return nil, fmt.Errorf("%s: the node %s is there twice; keep one", path, it.Metadata.Name)
		}
		seen[it.Metadata.Name] = true
		nodes[i] = it.node()
	}
	return nodes, nil
}

// decode gives JSON to a JSON parser, which takes a tenth of the time and memory. Reading nodes is most of a fleet's check.
func decode(reader yamlfile.Reader, data []byte) (doc document, err error) {
	if json.UnmarshalRead(yamlfile.Text(data), &doc) == nil {
		return doc, nil
	}
	if yamlfile.Items(data) > maxYAMLItems {
		return doc, fmt.Errorf("%s is not JSON, and has more than the limit of %d lines and commas together", reader.Name, maxYAMLItems)
	}
	doc = document{}
	err = reader.Decode(data, &doc)
	return doc, err
}
