package status

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
)

func TestStanding(t *testing.T) {
	t.Parallel()
	at := func(state diagnosis.State, link string) []diagnosis.Node {
		return []diagnosis.Node{{State: state, Link: link}}
	}
	found := func(f finding.Finding) finding.Report { return finding.Report{Findings: []finding.Finding{f}} }
	unready := found(finding.Errorf(health.NotReady, "a"))
	for _, c := range []struct {
		name      string
		seen      Report
		noneWorks bool
		want      Standing
	}{
		{name: "all is well", want: Healthy},
		{name: "no GPU node", noneWorks: true, want: Healthy},
		{name: "only excluded nodes", seen: Report{Nodes: at(diagnosis.Excluded, "labels")}, noneWorks: true, want: Healthy},
		{name: "a node that is down", seen: Report{Nodes: at(diagnosis.Broken, "node"), Report: unready}, want: Healthy},
		{name: "a node that has just gone down", seen: Report{Nodes: at(diagnosis.Starting, "node")}, want: Healthy},
		{name: "a broken exporter", seen: Report{Nodes: at(diagnosis.Degraded, "dcgm-exporter")}, noneWorks: true, want: Healthy},
		{name: "a warning", seen: Report{Report: found(finding.Warningf(plan.Drifted, "a"))}, want: Healthy},
		{name: "a node behind a gate", seen: Report{Nodes: at(diagnosis.Waiting, "driver")}, want: Healthy},

		{name: "a broken driver", seen: Report{Nodes: at(diagnosis.Broken, "driver")}, want: Failing},
		{name: "a failed release", seen: Report{Releases: []health.ReleaseStatus{{State: flux.Failed}}}, want: Failing},
		{name: "a broken operator", seen: Report{Faults: []diagnosis.Fault{{}}}, want: Failing},

		{name: "a release on its way", seen: Report{Releases: []health.ReleaseStatus{{State: flux.Progressing}}}, want: Unsettled},
		{name: "drift", seen: Report{Report: found(finding.Errorf(plan.Drifted, "a"))}, want: Unsettled},
		{name: "a workload without pods", seen: Report{Report: unready}, want: Unsettled},
		{name: "outdated driver pods", seen: Report{driversAreOutdated: true}, want: Unsettled},
		{name: "an upgrade with nodes left", seen: Report{Upgrade: &diagnosis.Upgrade{}}, want: Unsettled},
		{name: "a canary without its proof", seen: Report{onTrial: true}, want: Unsettled},
		{name: "a driver that is starting", seen: Report{Nodes: at(diagnosis.Starting, "driver")}, want: Unsettled},
		{name: "every node is down", seen: Report{Nodes: at(diagnosis.Broken, "node")}, noneWorks: true, want: Unsettled},
		{name: "every node is behind a gate", seen: Report{Nodes: at(diagnosis.Waiting, "driver")}, noneWorks: true, want: Unsettled},

		{name: "pods may not be listed", seen: Report{Nodes: at(diagnosis.Unchecked, "")}, noneWorks: true, want: Unseen},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if !c.noneWorks {
				c.seen.GPUNodes = map[diagnosis.State]int{diagnosis.Working: 1}
			}
			assert.Equal(t, c.want, c.seen.Standing())
		})
	}
}
