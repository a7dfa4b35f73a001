package wording

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/engine/finding"
)

// Printed is a finding as JSON has it. Its lists are whole.
type Printed struct {
	Kind         finding.Kind     `json:"kind"`
	Severity     finding.Severity `json:"severity"`
	NeedsConsent bool             `json:"needsConsent,omitempty"`
	Cluster      string           `json:"cluster,omitempty"`
	Component    string           `json:"component,omitempty"`
	Subjects     []string         `json:"subjects"`
	Message      string           `json:"message"`
	Taint        string           `json:"taint,omitempty"`
	Label        string           `json:"label,omitempty"`
	Workloads    []string         `json:"workloads"`
	Indirect     []string         `json:"indirect"`
	Nodes        []string         `json:"nodes"`
	Evidence     finding.Evidence `json:"evidence,omitzero"`
	Fix          PrintedFix       `json:"fix"`
}

// PrintedFix is a Fix as JSON has it.
type PrintedFix struct {
	BundleFlags []string `json:"bundleFlags,omitempty"`
	// BundleCommand makes a new bundle with those flags from the one in use. Command then installs it.
	BundleCommand string `json:"bundleCommand,omitempty"`
	// Recipe, in a fleet's report, says what to change where the bundle is built, so that the next build keeps the fix.
	Recipe string `json:"recipe,omitempty"`
	// InstallFlags are what Command adds to the install.
	InstallFlags []string `json:"installFlags,omitempty"`
	Command      string   `json:"command,omitempty"`
	// AddAgain names the flags that Command leaves out because they hold a secret, each as FLAG COMPONENT:PATH.
	AddAgain []string `json:"addAgain,omitempty"`
	// SiteFile says what to change in the site file, so that the next run with that file keeps the fix. SiteLines is the YAML to add.
	// In a fleet's report that change comes first, and Command only applies the files.
	SiteFile  string `json:"siteFile,omitempty"`
	SiteLines string `json:"siteLines,omitempty"`
	Advice    string `json:"advice,omitempty"`
	// Registry holds the lines to put in the component's registry entry.
	Registry string `json:"registry,omitempty"`
}

// Print returns findings for JSON.
func (p Printer) Print(findings []finding.Finding) (printed []Printed) {
	for _, f := range findings {
		here := p.about(f)
		printed = append(printed, Printed{
			Kind: f.Kind, Severity: f.Severity, NeedsConsent: f.NeedsConsent, Cluster: f.Place.Cluster, Component: f.Component,
			Subjects: here.hidden(f.Subjects), Message: here.Sentence(f.Message),
			Taint: here.Secrets.Hide(f.Taint), Label: here.Secrets.Hide(f.Label),
			Workloads: f.Workloads, Indirect: f.Indirect, Nodes: f.Nodes, Fix: here.fix(f),
			Evidence: finding.Evidence{From: f.Evidence.From, Lines: here.hidden(f.Evidence.Lines)},
		})
	}
	return printed
}

func (p Printer) fix(f finding.Finding) PrintedFix {
	f.Fix.BundleFlags = p.hiddenFlags(f.Fix.BundleFlags)
	f.Fix.InstallFlags = p.hiddenFlags(f.Fix.InstallFlags)
	fix := PrintedFix{
		Advice:       p.Sentence(f.Fix.Advice),
		Registry:     p.Secrets.Hide(f.Fix.Registry),
		BundleFlags:  words(f.Fix.BundleFlags),
		InstallFlags: words(f.Fix.InstallFlags),
		Command:      report.Command(p.onThisCluster(p.hidden(f.Fix.Command))...),
	}
	if len(f.Fix.BundleFlags) > 0 {
		fix.BundleCommand, p = p.reopen(f.Fix.BundleFlags)
		if p.place.Cluster != "" {
			fix.Recipe = asRecipeEdit(f.Fix.BundleFlags)
		}
	}
	if !f.Fix.Install && fix.BundleCommand == "" {
		return fix
	}
	flags := f.Fix.InstallFlags
	if file := p.siteFile(); file != "" {
		fix.SiteFile, fix.SiteLines = p.asFileEdit(file, flags)
	}
	switch {
	case p.isFromFleetFiles() && p.Bundle != "":
		fix.Command = p.fleetCommand(flags)
		return fix
	case p.isFromFleetFiles() && fix.SiteFile != "":
		flags = beyondSiteFile(flags)
		if p.Export == "" { // as fleet install would, it guards the drivers
			flags = append(flags, finding.Flag{Name: "--wait"})
		}
	}
	fix.Command, fix.AddAgain = p.installCommand(flags)
	return fix
}

// installCommand words the aicr install that repeats what the user typed, with flags added.
// It leaves out a flag with a secret, since pasting the command would otherwise set the password to "(hidden)".
func (p Printer) installCommand(flags []finding.Flag) (text string, leftOut []string) {
	command := []string{"aicr", "install"}
	if p.Bundle != "" {
		command = append(command, p.Bundle)
	} else if identity := p.place.OnRecord; identity != "" && p.MustName != nil && p.MustName(identity) {
		command = append(command, bundlesource.ShortIdentity(identity))
	}
	repeated, flags := p.withoutUndone(flags)
	var shown []finding.Flag
	if p.Export != "" {
		shown = append(shown, finding.Flag{Name: "--export", Value: p.Export})
		repeated = slices.DeleteFunc(repeated, picksCluster)
	}
	for _, flag := range repeated {
		path, _, _ := strings.Cut(flag.Value, "=")
		switch {
		case !p.holdsSecret(flag):
			shown = append(shown, flag)
		case !isMovedToSecrets(flag, flags):
			leftOut = append(leftOut, flag.Name+" "+path)
		}
	}
	return report.Command(slices.Concat(command, words(shown), words(flags))...), leftOut
}

// isMovedToSecrets reports whether the added flags take from a Secret all that a typed --set flag gives.
func isMovedToSecrets(typed finding.Flag, added []finding.Flag) bool {
	component, assignment, _ := values.CutComponent(typed.Value)
	staysTyped := func(leaf values.Path) bool {
		return !slices.ContainsFunc(added, func(flag finding.Flag) bool {
			return flag.Name == "--set-secret" && strings.HasPrefix(flag.Value, component+":"+leaf.String()+"=")
		})
	}
	return slices.ContainsFunc(values.Readings(assignment), func(tree values.Map) bool {
		return !slices.ContainsFunc(values.Leaves(tree), staysTyped)
	})
}

// holdsSecret goes by the run's secrets, and by the flag's own path for one that is too short to be among those.
func (p Printer) holdsSecret(flag finding.Flag) bool {
	if p.Secrets.Hide(flag.Value) != flag.Value {
		return true
	}
	_, assignment, _ := values.CutComponent(flag.Value)
	if !strings.HasPrefix(flag.Name, "--set") || flag.Name == "--set-secret" { // which only names one
		return false
	}
	hasSecret := func(tree values.Map) bool { return len(redact.Paths(tree)) > 0 }
	return slices.ContainsFunc(values.Readings(assignment), hasSecret)
}

// ClusterFlags are the names of the flags that say how to reach a cluster.
var ClusterFlags = []string{"kubeconfig", "context", "as", "as-group", "request-timeout"}

// picksCluster also counts the namespace, which an export remembers.
func picksCluster(f finding.Flag) bool {
	name := strings.TrimLeft(f.Name, "-")
	return slices.Contains(ClusterFlags, name) || name == "n" || name == "namespace"
}

func words(flags []finding.Flag) (out []string) {
	for _, flag := range flags {
		out = append(out, flag.Name)
		if flag.Value != "" {
			out = append(out, flag.Value)
		}
	}
	return out
}
