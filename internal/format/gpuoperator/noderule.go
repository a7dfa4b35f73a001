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

// ParseSharingSelector is ParseNodeSelector for a pool whose GPUs are shared.
func ParseSharingSelector(s string) (labels.Selector, error) {
	selector, err := ParseNodeSelector(s)
	if err != nil {
		return nil, err
	}
	keys := NodeRule{Selector: selector}.Keys()
	if i := slices.IndexFunc(keys, changedBySharing.MatchString); i >= 0 {
		return nil, fmt.Errorf("sharing changes the label %s, so each run would undo the last: select on the instance type, "+
			"or on a label of your own", keys[i])
	}
	return selector, nil
}

// changedBySharing matches the two labels that aicr sets, and those that GFD then writes anew. It adds -SHARED to the product, for one.
var changedBySharing = regexp.MustCompile(
	`^nvidia\.com/(device-plugin\.config|mig\.(config|strategy)|mig-|gpu\.(product|count|memory|replicas|sharing-strategy))`)

// NodeRule is what a site asks for on the nodes that a selector matches. With neither Operand nor Sharing, it excludes them.
type NodeRule struct {
	Selector labels.Selector
	// Operand is the one that Deploy turns on or off.
	Operand string
	Deploy  bool
	Sharing Sharing
}

// Excludes reports whether the rule keeps every operand off its nodes.
func (r NodeRule) Excludes() bool { return r.Operand == "" && !r.Shares() }

// Shares reports whether the rule is one of --share.
func (r NodeRule) Shares() bool { return r.Sharing != Sharing{} }

// KeepsOff reports whether the rule keeps an operand off its nodes.
func (r NodeRule) KeepsOff(operand string) bool {
	return r.Excludes() || r.Operand == operand && !r.Deploy
}

// Matches reports whether the rule is for a node with these labels.
func (r NodeRule) Matches(nodeLabels map[string]string) bool {
	return r.Selector.Matches(labels.Set(nodeLabels))
}

// String is the flag that asks for the rule.
func (r NodeRule) String() string {
	switch {
	case r.Excludes():
		return "--exclude-nodes " + r.Selector.String()
	case r.Shares():
		return fmt.Sprintf("--share %s:%s", r.Selector, r.Sharing)
	}
	return fmt.Sprintf("--deploy-label %s:%s=%t", r.Selector, r.Operand, r.Deploy)
}

// LabelsOf returns the labels that a rule gives to its nodes, each as KEY=VALUE.
func (o Operator) LabelsOf(r NodeRule) (pairs []string) {
	switch {
	case r.Shares():
		name, value := r.sharingLabel()
		return []string{labelKey(name) + "=" + value}
	case !r.Excludes():
		return []string{fmt.Sprintf("%s=%t", labelKey(r.Operand), r.Deploy)}
	}
	for _, name := range o.ExclusionLabels() {
		pairs = append(pairs, labelKey(name)+"=false")
	}
	return pairs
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
	if i := slices.IndexFunc(r.Keys(), discoveryLabel.MatchString); r.KeepsOff("gpu-feature-discovery") && i >= 0 {
		return r.Keys()[i], true
	}
	return "", false
}

var discoveryLabel = regexp.MustCompile(`^nvidia\.com/(cuda\.|mig\.capable|gpu\.(product|family|memory|count|machine|compute\.))`)
