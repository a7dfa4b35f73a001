package upgrade

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// StallsUpgrade is a driver upgrade that fails on some nodes, or never reaches them. Its first subject is the Cause.
const StallsUpgrade finding.Kind = "stalls-upgrade"

// Cause is why an upgrade stalls on a node. recipes/nodes/stalls.yaml describes each.
type Cause string

// The causes.
const (
	Taint          Cause = "taint"
	TransientTaint Cause = "transient-taint"
	DaemonSetPod   Cause = "daemonset"
	EmptyDir       Cause = "empty-dir"
	NoController   Cause = "no-controller"
	TwoBudgets     Cause = "two-budgets"
	Budget         Cause = "budget"
	NeverCompletes Cause = "never-completes"
	NodeDown       Cause = "node-down"
	DriverFails    Cause = "driver-fails"
	Failed         Cause = "failed"
	Skipped        Cause = "skipped"
	Paused         Cause = "paused"
	Unavailable    Cause = "unavailable"
	NoSlot         Cause = "no-slot"
)

type causeEntry struct {
	Name     Cause  `json:"name"`
	Says     string `json:"says"`
	Choices  string `json:"choices"`
	Doubtful bool   `json:"doubtful"`
	Source   string `json:"source"`
}

var table = node.Table[struct {
	Stalls []causeEntry `json:"stalls"`
	Signs  struct {
		RuntimeClasses []string `json:"runtimeClasses"`
		Variable       string   `json:"variable"`
		NoDevices      []string `json:"noDevices"`
		HostPaths      []string `json:"hostPaths"`
	} `json:"signs"`
}]("stalls.yaml")

// Stall is one reason for which the upgrade of one node does not finish.
type Stall struct {
	Node  string
	Cause Cause
	// Detail ends the cause's sentence: the taint, the budget, or the other nodes that are in the way.
	Detail string
	Taint  corev1.Taint
	// Pods are the ones that are in the way, and Rules the part of the upgrade policy that they are evicted by.
	Pods  []string
	Rules string
	// MayPass says that a budget will allow the eviction once its other pods are healthy again.
	MayPass bool
}

type stalls []Stall

// add counts a pod towards the stall that is like s.
func (all *stalls) add(s Stall, pod Workload) {
	i := slices.IndexFunc(*all, s.isLike)
	if i < 0 {
		i = len(*all)
		*all = append(*all, s)
	}
	(*all)[i].Pods = append((*all)[i].Pods, pod.String())
}

func (s Stall) isLike(other Stall) bool {
	return s.Cause == other.Cause && s.Detail == other.Detail && s.Rules == other.Rules
}

// Findings returns one for each cause, in the table's order. subject is like "the driver upgrade".
func Findings(subject string, all []Stall) (findings []finding.Finding) {
	for _, entry := range table().Stalls {
		var groups [][]Stall
		for _, s := range all {
			if s.Cause != entry.Name {
				continue
			}
			if i := slices.IndexFunc(groups, func(group []Stall) bool { return s.isLike(group[0]) }); i >= 0 {
				groups[i] = append(groups[i], s)
			} else {
				groups = append(groups, []Stall{s})
			}
		}
		for _, group := range groups {
			findings = append(findings, entry.finding(subject, group))
		}
	}
	return findings
}

func (e causeEntry) finding(subject string, group []Stall) finding.Finding {
	var nodes, pods []string
	for _, s := range group {
		nodes = append(nodes, s.Node)
		pods = append(pods, s.Pods...)
	}
	slices.Sort(nodes)
	slices.Sort(pods)

	says := strings.TrimSpace(e.Says + " " + group[0].Detail)
	f := finding.Errorf(StallsUpgrade, "on %s, %s %s", nodes, subject, says)
	if e.Name == Taint || e.Name == TransientTaint {
		f = finding.Errorf(StallsUpgrade, "%s %s", subject, says)
	}
	if e.Doubtful {
		f.Severity = finding.Warning
	}
	f.Workloads = pods
	f.Fix = finding.Advise("%s", strings.ReplaceAll(e.Choices, "RULES", gpuoperator.UpgradePolicyPath.Child(group[0].Rules).String()))
	if e.Name == Taint {
		f.Taint = group[0].Taint.ToString()
	}
	if e.Name == Skipped {
		f.Fix.Command = slices.Concat([]string{"kubectl", "label", "node"}, nodes, []string{gpuoperator.SkipLabel + "-"})
	}
	return f.About("", string(e.Name)).OnNodes(nodes)
}

// namesShown is how many other nodes a Detail names.
const namesShown = 5

func some(names []string) string { return report.Some(slices.Sorted(slices.Values(names)), namesShown) }
