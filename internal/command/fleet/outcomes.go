package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/rollout"
	"aicr.example/aicr/internal/command/undo"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/fleetfile"
)

// Outcomes is the report of fleet snapshot, and of fleet rollout pause, resume and undo.
type Outcomes struct {
	// Clusters are in the order of the waves.
	Clusters []*Outcome `json:"clusters"`
	// Next is what is left for the user to do.
	Next []string `json:"next"`
	finding.Report
}

// Outcome is one cluster's. Rollout or Undo is the report of the command for one cluster, if that has run.
type Outcome struct {
	Name  string `json:"name"`
	Wave  string `json:"wave"`
	State Phase  `json:"state"`
	// File is the one that fleet snapshot has written.
	File string `json:"file,omitempty"`
	// Detail says why it has failed.
	Detail  string          `json:"detail,omitempty"`
	Rollout *rollout.Report `json:"rollout,omitempty"`
	Undo    *undo.Report    `json:"undo,omitempty"`

	member   *member
	findings []finding.Finding
	// folder is the entry's export, once Git has delivered one.
	folder string
}

// newOutcomes connects to every cluster for which isLive holds.
func (f *Fleet) newOutcomes(ctx context.Context, isLive func(fleetfile.Cluster) bool) (*Outcomes, error) {
	members, err := f.connect(ctx, isLive)
	slices.SortStableFunc(members, func(a, b *member) int { return f.File.WaveOf(a.Cluster) - f.File.WaveOf(b.Cluster) })
	out := &Outcomes{}
	for _, m := range members {
		wave := f.File.Waves[f.File.WaveOf(m.Cluster)]
		out.Clusters = append(out.Clusters, &Outcome{Name: m.Name, Wave: wave.Name, State: NotStarted, member: m})
	}
	return out, err
}

// action does a command's work on one cluster, and sets its state and findings.
type action func(context.Context, *Outcome) error

// run fails the cluster if it does not answer, or if act ends with an error or finds one.
func (o *Outcome) run(ctx context.Context, act action) {
	var err error
	if o.member.unreachable != nil {
		err = fmt.Errorf("unreachable: %w", o.member.unreachable)
	} else {
		err = act(ctx, o)
	}
	if explained, hasCauses := errors.AsType[*finding.ExplainedError](err); hasCauses {
		o.findings = append(o.findings, explained.Findings...)
	}
	if failures := finding.Select(o.findings, finding.IsFailure); err == nil && len(failures) > 0 {
		err = asError(failures)
	}
	switch {
	case err == nil:
	case ctx.Err() != nil: // the error says nothing about the cluster
		o.State = Interrupted
	default:
		o.State = Failed
		o.Detail = o.member.fleet.Secrets.Hide(err.Error())
		o.member.Step("failed: %s", hint.Cause(err))
	}
}

// byWave runs act on each cluster that has not started, and starts no further one once any has failed.
func (f *Fleet) byWave(ctx context.Context, out *Outcomes, act action) {
	var hasFailed atomic.Bool
	for _, wave := range f.File.Waves {
		due := slices.DeleteFunc(slices.Clone(out.Clusters), func(o *Outcome) bool { return o.Wave != wave.Name || o.State != NotStarted })
		if len(due) == 0 || hasFailed.Load() || ctx.Err() != nil {
			continue
		}
		f.Progress.Step("wave %s: %s", wave.Name, report.Count(len(due), "cluster"))
		parallel.Regardless(wave.AtOnce(), due, func(_ int, o *Outcome) {
			if hasFailed.Load() || ctx.Err() != nil {
				return
			}
			o.run(ctx, act)
			if o.State == Failed {
				hasFailed.Store(true)
			}
		})
	}
}

func (out *Outcomes) findings() (findings []finding.Finding) {
	for _, o := range out.Clusters {
		findings = append(findings, finding.At(o.member.place(), o.findings)...)
	}
	return findings
}

func (out *Outcomes) has(states ...Phase) bool {
	return slices.ContainsFunc(out.Clusters, func(o *Outcome) bool { return slices.Contains(states, o.State) })
}

// finish gathers the findings, and says how to go on.
func (out *Outcomes) finish(ctx context.Context) (*Outcomes, error) {
	out.Add(out.findings()...)
	if out.has(Failed) {
		out.Next = append(out.Next, "fix the cause, and run the same command again; -l 'name!=NAME' leaves a cluster out")
	} else if out.has(AwaitsGit) {
		out.Next = append(out.Next, "once the clusters have that, run the same command again")
	}
	return out, ctx.Err()
}

// Fails reports whether the exit status is 1: some cluster has yet to get where the command takes it.
func (out *Outcomes) Fails(bool) bool { return out.has(Failed, AwaitsGit, NotStarted, Interrupted) }

// Describe lays the report out.
func (out *Outcomes) Describe(doc *report.Doc) {
	var rows [][]string
	var details ByCluster
	for _, o := range out.Clusters {
		rows = append(rows, []string{o.Name, o.Wave, string(o.State)})
		if o.Detail != "" {
			details.Add(o.Name, o.Detail)
		}
	}
	doc.Table([]string{"cluster", "wave", "state"}, rows)
	if out.has(Planned) {
		doc.Text("This was a dry run: nothing was written.")
	}
	doc.Section("Failures", command.Capped(details.Lines()))
	doc.Section("Next", out.Next)
}
