package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/engine/finding"
)

func newFleetStatus(u *terminal.UI) *cobra.Command {
	var out output
	var flags fleetFlags
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "status", Short: "Show each cluster's bundle, drivers, health and drift",
		Long:    "It exits 1 if any cluster is unhealthy, has drifted, has nothing installed or does not answer.",
		Example: "  aicr fleet status",
		Args:    arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if timeout <= 0 {
				return errors.New("--timeout must be positive, like 30s")
			}
			clusters, _, err := flags.open(u, false)
			if err != nil {
				return err
			}
			result, err := clusters.Status(cmd.Context(), timeout)
			if err != nil {
				return err
			}
			out.printer.FleetFlags = typed(cmd, "fleet")
			return out.print(&fleetStatusReport{Status: result, printer: out.words()})
		},
	}
	flags.bind(cmd)
	cmd.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "how long to wait for a cluster, or for its credential plugin")
	cmd.Flags().BoolVar(&out.strict, "strict", false, "exit 1 on a warning too")
	out.bindWithPage(cmd, u, "aicr fleet status")
	out.limit = report.MaxComment
	return cmd
}

// fleetStatusReport lays a fleet's status out.
type fleetStatusReport struct {
	*fleet.Status
	printer wording.Printer
}

func (*fleetStatusReport) placesFindings() {}

func (s *fleetStatusReport) Describe(doc *report.Doc) {
	var rows [][]string
	healthy := 0
	for _, c := range s.Clusters {
		rows = append(rows, statusRow(c))
		if c.Health == fleet.Healthy {
			healthy++
		}
	}
	doc.Text(fmt.Sprintf("%d of %s healthy.", healthy, report.Count(len(s.Clusters), "cluster")))
	if doc.ForPage {
		doc.Grid(s.grid())
	}
	doc.Table([]string{"cluster", "bundle identity", "deployer", "drivers", "health", "drift"}, rows)
	doc.Section("Findings", s.lines(finding.Error))
	doc.Section("Warnings", s.lines(finding.Warning))
	doc.Section("Notes", s.lines(finding.Note))
}

func statusRow(c fleet.ClusterStatus) []string {
	if c.Status == nil {
		return []string{c.Name, "-", "-", "-", string(c.Health), "-"}
	}
	var versions []string
	for _, d := range c.Status.Drivers {
		versions = append(versions, fmt.Sprintf("%s %d/%d", d.Version, min(d.Updated, d.Ready), d.Desired))
	}
	drift := "none"
	switch {
	case c.Drifted:
		drift = "drifted"
	case c.SiteDiffers:
		drift = "site files differ"
	}
	drivers := cmp.Or(strings.Join(versions, ", "), "-")
	if c.Status.Bundle.Identity == "" {
		return []string{c.Name, "-", "-", drivers, string(c.Health), "-"}
	}
	bundle := fleet.ShortName(c.Status.Bundle)
	return []string{c.Name, bundle, cmp.Or(c.Status.Export.Deployer, "direct"), drivers, string(c.Health), drift}
}

func (s *fleetStatusReport) lines(severity finding.Severity) []string {
	return brief(s.printer, finding.Select(s.Findings, finding.OfSeverity(severity)))
}

// grid has a column for each release, and one for what belongs to none.
func (s *fleetStatusReport) grid() report.Grid {
	var releases []string
	for _, c := range s.Clusters {
		for _, name := range releaseNames(c) {
			if !slices.Contains(releases, name) {
				releases = append(releases, name)
			}
		}
	}
	grid := report.Grid{Columns: slices.Concat([]string{"cluster", "whole cluster"}, releases)}
	byName := map[string][]finding.Finding{}
	for _, f := range s.Findings {
		clusters := []string{f.Place.Cluster}
		if f.Place.Cluster == "" { // a cause that several have
			clusters = f.Subjects
		}
		for _, name := range clusters {
			byName[name] = append(byName[name], f)
		}
	}
	for _, c := range s.Clusters {
		own := byName[c.Name]
		_, whole := finding.Split(own, func(f finding.Finding) bool { return slices.Contains(releaseNames(c), f.Component) })
		row := []report.Cell{{Text: c.Name}, findingsCell(s.printer, whole, "fine")}
		if c.Status == nil {
			row[1].Text = string(c.Health)
		}
		for _, name := range releases {
			cell := report.Cell{Text: "-"}
			if slices.Contains(releaseNames(c), name) {
				about := finding.Select(own, func(f finding.Finding) bool { return f.Component == name })
				cell = findingsCell(s.printer, about, "ready")
			}
			row = append(row, cell)
		}
		grid.Rows = append(grid.Rows, row)
	}
	return grid
}

// findingsCell counts the errors, or else the warnings, and with neither has the text otherwise.
func findingsCell(printer wording.Printer, findings []finding.Finding, otherwise string) report.Cell {
	cell := report.Cell{Level: report.Fine, Text: otherwise, Details: printer.Texts(findings)}
	failures := finding.Select(findings, finding.IsError)
	warnings := finding.Select(findings, finding.IsWarning)
	switch {
	case len(failures) > 0:
		cell.Level = report.Failure
		cell.Text = report.Count(len(failures), "finding")
	case len(warnings) > 0:
		cell.Level = report.Warning
		cell.Text = report.Count(len(warnings), "warning")
	}
	return cell
}

func releaseNames(c fleet.ClusterStatus) (names []string) {
	if c.Status != nil {
		for _, release := range c.Status.Releases {
			names = append(names, release.Name)
		}
	}
	return names
}
