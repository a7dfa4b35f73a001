package gpuoperator

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// ParseNodeSelector reads a selector as kubectl's -l does.
func ParseNodeSelector(s string) (labels.Selector, error) {
	selector, err := labels.Parse(s)
	if err != nil {
		return nil, fmt.Errorf("%q is not a label selector (%w): write it as for kubectl get nodes -l", s, err)
	}
	requirements, _ := selector.Requirements()
	if len(requirements) == 0 {
		return nil, errors.New("an empty selector matches every node: name a label, like legacy-gpu=true")
	}
	for _, r := range requirements {
		if strings.HasPrefix(r.Key(), DeployPrefix) {
			return nil, fmt.Errorf("%q selects on a deploy label, so each run would undo the last: select on a label of your own", s)
		}
	}
	return selector, nil
}

// NodeRule is what a site asks for on the nodes that a selector matches.
type NodeRule struct {
	Selector labels.Selector
	// Operand is "" to exclude the nodes altogether.
	Operand string
	Deploy  bool
}

// String is the flag that asks for the rule.
func (r NodeRule) String() string {
	if r.Operand == "" {
		return "--exclude-nodes " + r.Selector.String()
	}
	return fmt.Sprintf("--deploy-label %s:%s=%t", r.Selector, r.Operand, r.Deploy)
}

// Keys returns those of the labels that the rule selects on.
func (r NodeRule) Keys() (keys []string) {
	requirements, _ := r.Selector.Requirements()
	for _, requirement := range requirements {
		keys = append(keys, requirement.Key())
	}
	return keys
}

// OperandWrittenKey returns a key of the selector that would vanish once the rule holds.
// That is a label of GPU Feature Discovery, in a rule that keeps that operand off the node.
func (r NodeRule) OperandWrittenKey() (key string, found bool) {
	stopsDiscovery := !r.Deploy && (r.Operand == "" || r.Operand == "gpu-feature-discovery")
	if i := slices.IndexFunc(r.Keys(), discoveryLabel.MatchString); stopsDiscovery && i >= 0 {
		return r.Keys()[i], true
	}
	return "", false
}

var discoveryLabel = regexp.MustCompile(`^nvidia\.com/(cuda\.|mig\.capable|gpu\.(product|family|memory|count|machine|compute\.))`)
