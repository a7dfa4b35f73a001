package compat

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// condition says when an entry of recipes/nodes/values.yaml holds. That file describes the fields.
type condition struct {
	Paths  []values.Path      `json:"paths"`
	Is     pattern            `json:"is"`
	IsNot  pattern            `json:"isNot"`
	NotA   string             `json:"notA"`
	When   map[string]pattern `json:"when"`
	Unless map[string]pattern `json:"unless"`
	Of     string             `json:"of"`
	Since  string             `json:"since"`
	Before string             `json:"before"`
}

// pattern is a regular expression for the whole of a text. The zero value matches none.
type pattern struct{ expression *regexp.Regexp }

// UnmarshalText compiles the pattern.
func (p *pattern) UnmarshalText(text []byte) (err error) {
	p.expression, err = regexp.Compile(fmt.Sprintf("^(?s:%s)$", text))
	return err
}

func (p pattern) matches(text string) bool {
	return p.expression != nil && p.expression.MatchString(text)
}

// match is a value that meets a condition.
type match struct {
	settings
	path values.Path
	// ofDriver says that it does so by what one NVIDIADriver sets by itself, and not by the chart's values alone.
	ofDriver bool
}

// name is the value as its user knows it.
func (m match) name(operator *gpuoperator.Operator) string {
	if m.ofDriver {
		return inSpec(m.path) + " of " + m.driver.String()
	}
	return operator.Component + ":" + m.path.String()
}

func (c condition) matches(operator *gpuoperator.Operator, all []settings) (found []match) {
	if !operator.AtLeast(c.Since) || c.Before != "" && operator.AtLeast(c.Before) {
		return nil
	}
	for _, s := range all {
		if !c.isFor(operator, s.driver) {
			continue
		}
		for _, path := range c.Paths {
			if c.holds(s, path) {
				found = append(found, match{settings: s, path: path, ofDriver: c.readsOwn(s, path)})
			}
		}
	}
	return found
}

func (c condition) isFor(operator *gpuoperator.Operator, driver *gpuoperator.Driver) bool {
	switch c.Of {
	case "driver":
		return driver != nil
	case "policyDriver":
		return driver != nil && driver.Name == ""
	case "nvidiaDriver":
		return driver != nil && driver.Name != ""
	case "policy":
		kind, made := operator.Policy()
		return driver == nil && made && kind == gpuoperator.ClusterPolicy
	}
	return driver == nil
}

func (c condition) holds(s settings, path values.Path) bool {
	text := s.text(path)
	isMeant := c.Is.matches(text) || c.Is.expression == nil && text != ""
	if !isMeant || c.IsNot.matches(text) || flux.IsSecretMarker(text) || hasFormat(s, path, c.NotA) {
		return false
	}
	for other, wanted := range c.When {
		if !wanted.matches(s.text(values.MustPath(other))) {
			return false
		}
	}
	for other, excepted := range c.Unless {
		if excepted.matches(s.text(values.MustPath(other))) {
			return false
		}
	}
	return true
}

func (c condition) readsOwn(s settings, path values.Path) bool {
	read := []values.Path{path}
	for _, other := range slices.Concat(slices.Collect(maps.Keys(c.When)), slices.Collect(maps.Keys(c.Unless))) {
		read = append(read, values.MustPath(other))
	}
	return slices.ContainsFunc(read, func(p values.Path) bool {
		_, isOwn := s.get(p)
		return isOwn
	})
}

func hasFormat(s settings, path values.Path, format string) bool {
	text := s.text(path)
	switch format {
	case "boolean":
		_, err := strconv.ParseBool(text)
		return err == nil
	case "duration":
		_, err := time.ParseDuration(text)
		return err == nil
	case "selector":
		_, err := labels.Parse(text)
		return err == nil
	case "volumeName":
		return len(validation.IsDNS1123Label(text)) == 0
	}
	return false
}

// beside returns the path of another key in the map that holds path.
func beside(path values.Path, key string) values.Path { return path[:len(path)-1].Child(key) }

// nodeCondition picks the GPU nodes on which a rule holds.
type nodeCondition struct {
	Operand    string   `json:"operand"`
	Runtime    string   `json:"runtime"`
	Since      string   `json:"since"`
	Before     string   `json:"before"`
	Label      string   `json:"label"`
	SystemsBut []string `json:"systemsBut"`
}

func (c nodeCondition) holds(n node.Node) bool {
	switch {
	case !n.HasGPU:
		return false
	case c.Label != "":
		return n.Labels[c.Label] == "true"
	case c.SystemsBut != nil:
		system, known := n.System()
		return known && !slices.Contains(c.SystemsBut, system.ID)
	}
	runtime, text, _ := strings.Cut(n.Runtime, "://")
	text, _, _ = strings.Cut(text, "~") // as in Debian's 1.6.20~ds1
	v := parseVersion(text)
	return runtime == c.Runtime && v.compare(parseVersion(c.Before)) < 0 && v.compare(parseVersion(c.Since)) >= 0
}

// pick returns the nodes that meet c and get its operand, by the name of their driver.
func (c nodeCondition) pick(stack *desired.Stack, nodes []node.Node) map[string][]node.Node {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n node.Node) bool { return !c.holds(n) })
	if len(nodes) == 0 {
		return nil
	}
	claims := node.Claims(stack, nodes)
	rules := stack.NodeRules()
	byDriver := map[string][]node.Node{}
	for _, n := range nodes {
		var driver gpuoperator.Driver
		var gets bool
		if c.Operand == "driver" {
			driver, gets = claims[n.Name].Driver()
		} else {
			settled := maps.Clone(n.Labels)
			stack.Operator.Settle(settled, n.Annotations, rules, true)
			gets = settled[gpuoperator.DeployPrefix+c.Operand] == "true"
		}
		if gets {
			byDriver[driver.Name] = append(byDriver[driver.Name], n)
		}
	}
	return byDriver
}
