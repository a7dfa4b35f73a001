package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/format/flux"
)

func TestWaveState(t *testing.T) {
	for _, c := range []struct {
		states    []Phase
		maxFailed int
		want      Phase
	}{
		{[]Phase{Done, Done}, 0, Done},
		{[]Phase{Done, Failed}, 0, Failed},
		{[]Phase{Done, Failed}, 1, Done},
		{[]Phase{Failed}, 1, Failed},
		{[]Phase{Failed, Failed, NotStarted}, 1, Failed},
		{[]Phase{Done, NotStarted}, 1, Interrupted},
		{[]Phase{Soaking}, 0, Interrupted},
		{[]Phase{Interrupted, Failed}, 1, Interrupted},
		{[]Phase{Interrupted, Failed}, 0, Failed},
		{[]Phase{Done, AwaitsGit}, 0, AwaitsGit},
		{[]Phase{AwaitsGit, Failed}, 0, Failed},
	} {
		var steps []*step
		for _, state := range c.states {
			steps = append(steps, &step{state: state})
		}
		assert.Equal(t, c.want, waveState(steps, c.maxFailed), c)
	}
}

func TestJudgeHealth(t *testing.T) {
	notReady, drift := finding.Errorf("not-ready", "a"), finding.Errorf(plan.Drifted, "b")
	crash := finding.Errorf(diagnosis.Unknown, "c").WithFix(finding.Run("kubectl", "logs"))
	for name, c := range map[string]struct {
		undelivered, healthy, final bool
		release                     flux.State
		problems                    []finding.Finding
		faults                      []diagnosis.Fault
	}{
		"a node that is starting":       {release: flux.Ready, problems: []finding.Finding{finding.Warningf(diagnosis.StillStarting, "a")}},
		"a cause that may pass":         {release: flux.Ready, faults: []diagnosis.Fault{{Finding: crash}}},
		"a cause that is certain":       {release: flux.Ready, faults: []diagnosis.Fault{{Finding: crash, Certain: true}}, final: true},
		"a cause with its fix coming":   {release: flux.Progressing, faults: []diagnosis.Fault{{Finding: crash, Certain: true}}},
		"a warning":                     {release: flux.Ready, problems: []finding.Finding{finding.Warningf("x", "a")}, healthy: true},
		"ready with another bundle":     {release: flux.Ready, undelivered: true, final: true},
		"in progress":                   {release: flux.Progressing, problems: []finding.Finding{notReady}},
		"a fault for a person to fix":   {release: flux.Ready, problems: []finding.Finding{notReady.WithFix(finding.Install())}, final: true},
		"failed":                        {release: flux.Failed, problems: []finding.Finding{notReady}, final: true},
		"failed, with Git still coming": {release: flux.Failed, problems: []finding.Finding{notReady, drift}},
	} {
		t.Run(name, func(t *testing.T) {
			seen := &status.Report{Releases: []health.ReleaseStatus{{State: c.release}}, Faults: c.faults}
			seen.Add(c.problems...)
			for _, fault := range c.faults {
				seen.Add(fault.Finding)
			}
			v := judgeHealth(!c.undelivered, seen)
			assert.Equal(t, [2]bool{c.healthy, c.final}, [2]bool{v.problem == nil, v.final})
		})
	}
}

func TestGoBack(t *testing.T) {
	current := bundlesource.Origin{Name: "gpu", Identity: "new", Reference: "/bundle"}
	at := func(name string, touched bool, identity, reference string) *step {
		before := bundlesource.Origin{Name: "gpu", Identity: identity, Reference: reference}
		return &step{member: &member{Cluster: fleetfile.Cluster{Name: name}}, touched: touched, before: record.Previous{Origin: before}}
	}
	begun := at("g", false, "older", "oci://r@0")
	begun.begun = true
	signed := at("b", true, "old", "oci://r@1")
	signed.newSigner = true
	signed.canUndo = true
	proven := at("h", true, "old", "/bundle")
	proven.canUndo = true
	first := at("e", true, "", "")
	first.isFirst = true
	assert.Equal(t, []string{
		"aicr fleet rollout undo -l 'name in (h)' --fleet=f",
		"aicr fleet install oci://r@1 -l 'name in (a,b)' --soak 0s --prune --fleet=f",
		"# These had the bundle when this run began. If they are to go back too:",
		"# aicr fleet install oci://r@0 -l 'name in (g)' --soak 0s --prune --fleet=f",
		"# b: this run gave it a signer; if that has not signed the earlier bundle, add --verify-key -",
		"# d: only the site has changed; restore its site files, and run the same command again",
		"# e: it had no bundle before; aicr uninstall removes this one",
		"# f: the folder of gpu (identity old) has been overwritten; build that again, and install it",
		"# i: no earlier bundle is known to have worked there",
	}, goBack([]*step{
		at("a", true, "old", "oci://r@1"), signed, at("c", false, "old", "oci://r@1"),
		at("d", true, "new", "oci://r@2"), first, at("f", true, "old", "/bundle"), begun, proven, at("i", true, "", ""),
	}, current, []string{"--fleet=f"}))
}

func TestASoakIsRepeatedUnlessTheRolloutIsPastIt(t *testing.T) {
	r := &installer{steps: []*step{{wave: 0, begun: true}, {wave: 1, begun: true}, {wave: 2}}}
	assert.Equal(t, []bool{true, false, true}, []bool{r.mayTrustEarlierSoak(0), r.mayTrustEarlierSoak(1), r.mayTrustEarlierSoak(2)})
	r.FirstWave = 2
	assert.True(t, r.mayTrustEarlierSoak(1))
}
