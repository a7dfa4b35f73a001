// Package importer is aicr import: it reads the running Helm releases, and says what the site for them lacks.
package importer

import (
	"context"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/unmanaged"
)

// NotRunning is a component of the bundle that no release runs.
const NotRunning finding.Kind = "not-running"

// Report is a site file, and what it lacks to reproduce the releases by itself.
type Report struct {
	SiteFile []byte
	finding.Report
}

// Run imports onto given, or else the recorded bundle. Each error among the findings keeps the site from being complete.
func Run(ctx context.Context, cluster command.Cluster, given *bundlesource.Source) (*Report, error) {
	recorded, err := observe.Record(ctx, cluster.Client, cluster.Namespace)
	if err != nil {
		return nil, err
	}
	source, err := recorded.Choose(given)
	if err != nil {
		return nil, err
	}
	inventory, err := observe.HelmState(ctx, cluster.Client, source.Bundle, recorded.Site.ReleaseNames)
	if err != nil {
		return nil, err
	}
	if inventory.Forbidden != nil {
		return nil, inventory.Forbidden
	}
	imported, err := inventory.Import(source.Bundle)
	if err != nil {
		return nil, err
	}
	if len(imported.Found) == 0 {
		return nil, hint.Errorf("no Helm release here runs a component of the bundle %s", source.Name).
			WithHint("see what runs with: helm list --all-namespaces")
	}
	r := &Report{SiteFile: imported.Site.Marshal()}
	r.Add(Absent(imported)...)
	r.Add(imported.Gaps...)
	r.Add(driverEffects(inventory, imported.Stack)...)
	if recorded.Exists() {
		f := finding.Errorf(unmanaged.NotReproduced, "a site is on record here, and this one has only what Helm's values show")
		r.Add(f.WithFix(finding.Advise("start from: aicr status --print-site")))
	}
	if len(imported.Secrets) > 0 {
		r.Add(LeftOutSecrets(imported).WithFix(finding.Advise(unmanaged.HowToSupply)))
	}
	if paths := imported.Closed; len(paths) > 0 {
		f := finding.Errorf(unmanaged.NotReproduced, "the site needs %s that the bundle does not leave open", report.Count(len(paths), "path"))
		f.Fix = finding.Advise("save the site that this prints as site.yaml")
		f.Fix.InstallFlags = []finding.Flag{{Name: "--site", Value: "site.yaml"}, {Name: "--adopt"}}
		for _, path := range paths {
			f.Fix.BundleFlags = append(f.Fix.BundleFlags, finding.Flag{Name: "--dynamic", Value: path})
		}
		r.Add(f.About("", paths...))
	}
	return r, nil
}

// Absent names the components that an install would add, if there are any.
func Absent(imported *unmanaged.Imported) []finding.Finding {
	if len(imported.Absent) == 0 {
		return nil
	}
	f := finding.Notef(NotRunning, "not running here, and new with aicr install: %s", strings.Join(imported.Absent, ", "))
	return []finding.Finding{f.About("", imported.Absent...)}
}

// LeftOutSecrets names the values that the site lacks for that reason.
func LeftOutSecrets(imported *unmanaged.Imported) finding.Finding {
	const format = "left out, as they come from a Secret or look like secrets: %s"
	return finding.Errorf(unmanaged.NotReproduced, format, strings.Join(imported.Secrets, ", ")).About("", imported.Secrets...)
}

// driverEffects says what adopting the releases with the imported site does to the drivers.
func driverEffects(running *unmanaged.Inventory, stack *desired.Stack) (effects []finding.Finding) {
	if stack == nil {
		return nil
	}
	before := change.Before(change.Sources{Helm: running}, stack)
	for _, f := range change.Judge(change.Input{Before: before, After: stack, NodesUnknown: true}).Findings {
		if change.IsEffect(f) {
			effects = append(effects, finding.Errorf(unmanaged.NotReproduced, "with this site alone, %s", f.Message).About(stack.Operator.Component))
		}
	}
	return effects
}
