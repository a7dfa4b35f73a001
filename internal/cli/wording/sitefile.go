package wording

import (
	"cmp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
)

// siteFile returns the file that has to take a fix for it to last, or "". Of several, the last is the one for this cluster alone.
func (p Printer) siteFile() (file string) {
	for _, flag := range p.Flags {
		if flag.Name == "--site" {
			file = flag.Value
		}
	}
	return cmp.Or(p.place.SiteFile, file)
}

// isFromFleetFiles reports whether a fleet command has found the finding, in a cluster whose site comes from files.
func (p Printer) isFromFleetFiles() bool { return p.place.Cluster != "" && p.place.SiteFile != "" }

func isSiteFlag(flag finding.Flag) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(flag.Name, "--"), "=")
	return slices.ContainsFunc(siteedit.Table(), func(row siteedit.Flag) bool { return row.Name == name })
}

// asFileEdit says what site flags do as a change to file: a sentence, and the YAML to add. Both are "" if there is no such flag.
func (p Printer) asFileEdit(file string, flags []finding.Flag) (sentence, lines string) {
	var additions siteedit.Flags
	var others []finding.Flag
	for _, flag := range flags {
		switch {
		case !isSiteFlag(flag):
		case p.addsToSite(flag):
			additions.Add(strings.TrimPrefix(flag.Name, "--"), flag.Value)
		default:
			others = append(others, flag)
		}
		if flag.Name == "--set-secret" { // the flag drops the value by itself, and a file must not have both
			others = append(others, finding.Flag{Name: "--unset", Value: before(flag.Value, "=")})
		}
	}
	var steps []string
	if len(others) > 0 {
		if len(slices.DeleteFunc(slices.Clone(p.Flags), func(flag finding.Flag) bool { return flag.Name != "--site" })) > 1 {
			file += " or the earlier site file that has it"
		}
		steps = append(steps, "make the change that "+report.Command(words(others)...)+" would")
	}
	if lines = p.siteLines(&additions); lines != "" {
		steps = append(steps, "merge in these lines")
	}
	if len(steps) == 0 {
		return "", ""
	}
	return "in " + file + ", " + strings.Join(steps, ", and "), lines
}

func (p Printer) addsToSite(flag finding.Flag) bool {
	return p.siteLines(new(siteedit.Flags).Add(strings.TrimPrefix(flag.Name, "--"), flag.Value)) != ""
}

// siteLines returns what the flags make of an empty site, or "" if that is nothing.
func (p Printer) siteLines(flags *siteedit.Flags) string {
	if p.place.Bundle == nil {
		return ""
	}
	edited, err := flags.Apply(siteedit.Recorded{}, p.place.Bundle)
	if err != nil || len(siteedit.Entries(edited.Site)) == 0 {
		return ""
	}
	return string(yamlfile.Marshal(edited.Site))
}

// siteFileText words a fix's change to the site file, with the YAML indented below it.
func (f PrintedFix) siteFileText() string {
	if f.SiteLines == "" {
		return f.SiteFile
	}
	return f.SiteFile + ":\n  " + strings.ReplaceAll(strings.TrimSpace(f.SiteLines), "\n", "\n  ")
}

// fleetCommand words the rollout to one cluster of a fleet.
func (p Printer) fleetCommand(flags []finding.Flag) string {
	command := []string{"aicr", "fleet", "install", p.Bundle, "-l", "name=" + p.place.Cluster}
	return report.Command(slices.Concat(command, words(p.FleetFlags), words(beyondSiteFile(flags)))...)
}

// beyondSiteFile returns the flags that neither a site file nor a rollout takes care of.
func beyondSiteFile(flags []finding.Flag) []finding.Flag {
	return slices.DeleteFunc(slices.Clone(flags), func(flag finding.Flag) bool { return isSiteFlag(flag) || flag.Name == "--wait" })
}
