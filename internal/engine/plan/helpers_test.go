package plan_test

import (
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
)

var (
	operatorRelease = flux.HelmRelease.In("flux-system", "gpu-operator")
	operatorSite    = object.ConfigMap.In("flux-system", "gpu-operator-site")
)

// writes lists a plan's actions without the unchanged ones, each as "VERB KIND/NAME".
func writes(p interface{ Actions() []plan.Action }) (lines []string) {
	for _, a := range p.Actions() {
		if a.Verb != plan.Unchanged {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s/%s %s", a.Verb, a.Kind, a.Name, a.Detail)))
		}
	}
	return lines
}

// brief lists findings, each as its kind with its subject and nodes.
func brief(findings []finding.Finding) (lines []string) {
	for _, f := range findings {
		words := slices.Concat([]string{string(f.Kind), f.Component}, f.Subjects, f.Nodes)
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return lines
}

func texts(findings []finding.Finding) string {
	return strings.Join(wording.Printer{}.Texts(findings), "\n")
}
