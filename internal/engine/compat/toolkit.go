package compat

import (
	"regexp"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// ToolkitBreaksPlatform is a setting of the toolkit that is known not to work on the platform that the nodes show.
const ToolkitBreaksPlatform finding.Kind = "toolkit-breaks-platform"

// toolkitFault is one such setting. recipes/nodes/platforms.yaml describes the fields.
type toolkitFault struct {
	Platforms      []string `json:"platforms"`
	Variable       string   `json:"variable"`
	Matches        string   `json:"matches"`
	KubernetesFrom string   `json:"kubernetesFrom"`
	OperatorBefore string   `json:"operatorBefore"`
	Reason         string   `json:"reason"`
	Advice         string   `json:"advice"`
	Source         string   `json:"source"`
}

// checkToolkit finds the settings that break the group's platform, whoever set them.
func (c platformCheck) checkToolkit(g platformGroup) (findings []finding.Finding) {
	operator := c.stack.Operator
	if operator == nil || len(g.shown) == 0 || !operator.Enables("toolkit") {
		return nil
	}
	// While the platform's own values are missing, it is enough to say that, unless someone has set a variable that is wrong.
	_, isUnnamed := c.missing(g)
	for _, fault := range platformRules().ToolkitFaults {
		isSaid := isUnnamed && toolkitVariable(*operator, fault.Variable) == ""
		if isSaid || !slices.Contains(fault.Platforms, g.shown[0].Name) || !fault.isIn(*operator) {
			continue
		}
		var names []string
		for _, n := range g.nodes {
			isLateEnough := parseVersion(n.KubeletVersion).compare(parseVersion(fault.KubernetesFrom)) >= 0
			if isLateEnough && !c.isKeptOff("toolkit", n) {
				names = append(names, n.Name)
			}
		}
		if len(names) == 0 {
			continue
		}
		f := finding.Errorf(ToolkitBreaksPlatform, "the toolkit cannot run on %s: %s", g.shown[0].Name, fault.Reason)
		if fault.Variable != "" {
			f.Message = finding.Messagef("%s in toolkit.env does not suit %s: %s", fault.Variable, g.shown[0].Name, fault.Reason)
		}
		findings = append(findings, f.About(operator.Component, fault.Variable).OnNodes(names).WithFix(finding.Advise("%s", fault.Advice)))
	}
	return findings
}

func (f toolkitFault) isIn(operator gpuoperator.Operator) bool {
	if f.OperatorBefore != "" && operator.AtLeast(f.OperatorBefore) {
		return false
	}
	if f.Variable == "" {
		return true
	}
	return !usesNRI(&operator) && regexp.MustCompile(f.Matches).MatchString(toolkitVariable(operator, f.Variable))
}

// toolkitVariable returns the value of a variable in toolkit.env, or "".
func toolkitVariable(operator gpuoperator.Operator, name string) string {
	return settings{inherited: operator.Values}.text(values.Path{"toolkit", "env", name})
}
