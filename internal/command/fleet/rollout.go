package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
)

// Rollout is the report of fleet install.
type Rollout struct {
	Bundle bundlesource.Origin `json:"bundle"`
	// State is done, failed, interrupted, awaits-git, or for a dry run planned.
	State    Phase            `json:"state"`
	Clusters []ClusterRollout `json:"clusters"`
	// Next is what is left for the user to do, and GoBack how to undo a rollout that was interrupted, or in which a cluster failed.
	Next   []string `json:"next"`
	GoBack []string `json:"goBack"`
	finding.Report
}

// ClusterRollout is where one cluster stands.
type ClusterRollout struct {
	Name  string `json:"name"`
	Wave  string `json:"wave"`
	State Phase  `json:"state"`
	// Export is the entry's folder, if Git deploys it.
	Export string `json:"export,omitempty"`
	// Bundle is the one on the cluster's record.
	Bundle bundlesource.Origin `json:"bundle,omitzero"`
	// Changes says that it did not have this bundle and site when the run began, or had nodes left to upgrade.
	Changes bool            `json:"changes"`
	Drivers *change.Drivers `json:"drivers,omitempty"`
	// Detail says why it has failed.
	Detail string `json:"detail,omitempty"`
}

func (r *installer) result(ctx context.Context, state Phase) *Rollout {
	out := &Rollout{Bundle: r.Bundle.Origin, State: state}
	if state == Interrupted || slices.ContainsFunc(r.steps, func(s *step) bool { return s.state == Failed }) {
		parallel.Regardless(maxReaders, r.steps, func(_ int, s *step) { r.findWayBack(ctx, s) })
		out.GoBack = goBack(r.steps, r.Bundle.Origin, r.RerunFlags)
	}
	for _, s := range r.steps {
		out.Clusters = append(out.Clusters, ClusterRollout{
			Name: s.Name, Wave: r.File.Waves[s.wave].Name, State: s.state, Bundle: s.runs, Changes: s.needsWrite,
			Export: s.Export, Drivers: s.drivers, Detail: r.Secrets.Hide(s.detail),
		})
		if s.state == AwaitsGit || s.state == Unwatched && s.touched {
			out.Next = append(out.Next, s.next...)
		}
	}
	switch state {
	case AwaitsGit:
		out.Next = append(out.Next, "once the clusters have that, run the same command again")
	case Failed:
		out.Next = []string{"fix the cause, and run the same command again"}
	case Interrupted:
		out.Next = append(out.Next, "to go on, run the same command again")
	default:
	}
	return out
}

// Fails reports whether the exit status is 1: some cluster does not run the bundle yet, or a dry run has found an error.
// Of an unwatched one, the folder is all that counts.
func (r *Rollout) Fails(strict bool) bool {
	if r.State == Planned {
		return r.Report.Fails(strict)
	}
	return slices.ContainsFunc(r.Clusters, func(c ClusterRollout) bool { return c.State != Done && c.State != Unwatched })
}

// Describe lays the report out.
func (r *Rollout) Describe(doc *report.Doc) {
	levels := map[Phase]report.Level{
		Unwatched: report.Warning,
		Done:      report.Fine, AwaitsGit: report.Changed, Soaking: report.Changed, Interrupted: report.Warning, Failed: report.Failure,
	}
	header := []string{"cluster", "wave", "state", "bundle identity"}
	grid := report.Grid{Columns: header}
	var rows [][]string
	var details ByCluster
	done := 0
	for _, c := range r.Clusters {
		state := report.Cell{Level: levels[c.State], Text: string(c.State)}
		if r.State == Planned && c.Detail == "" {
			state.Text = "unchanged"
			if c.Changes {
				state.Text = "would change"
			}
		}
		if c.Detail != "" {
			state.Details = []string{c.Detail}
			details.Add(c.Name, c.Detail)
		}
		if c.State == Done {
			done++
		}
		rows = append(rows, []string{c.Name, c.Wave, state.Text, ShortName(c.Bundle)})
		grid.Rows = append(grid.Rows, []report.Cell{{Text: c.Name}, {Text: c.Wave}, state, {Text: ShortName(c.Bundle)}})
	}
	if r.State == Planned {
		doc.Text("This was a dry run: nothing was written.")
	} else {
		doc.Text(fmt.Sprintf("%d of %s done with %s.", done, report.Count(len(r.Clusters), "cluster"), r.Bundle.Short()))
	}
	doc.Grid(grid)
	if !doc.ForPage {
		doc.Table(header, rows)
	}
	doc.Section("Failures", command.Capped(details.Lines()))
	doc.Section("Next", r.Next)
	if len(r.GoBack) > 0 {
		doc.Heading("To go back")
		doc.Code(strings.Join(r.GoBack, "\n"))
	}
}
