package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/engine/finding"
)

// proseWidth is where the text of a finding in a report wraps.
const proseWidth = 130

func (o *output) words() wording.Printer {
	printer := o.printer
	printer.Secrets = &o.Secrets
	var answers parallel.Once[string, bool]
	printer.MustName = func(identity string) bool {
		must, _ := answers.Do(context.Background(), identity, func() (bool, error) { return bundlesource.DefaultIsOtherThan(identity), nil })
		return must
	}
	return printer
}

// selfContained is a report that places its findings itself, as a fleet's does among its clusters.
type selfContained interface{ placesFindings() }

// layOut puts the errors and the warnings before what the report says of itself, and the notes after it.
func (o *output) layOut(doc *report.Doc, r result) {
	if _, places := r.(selfContained); places {
		r.Describe(doc)
		return
	}
	findings := r.All()
	printer := o.words()
	printer.Width = cmp.Or(printer.Width, proseWidth)
	texts := func(findings []finding.Finding) []string { return brief(printer, findings) }
	if doc.ForPage {
		texts = printer.Texts
	}
	section := func(title string, severity finding.Severity) {
		if severity == finding.Error || !o.acts {
			some := finding.Select(findings, finding.OfSeverity(severity))
			some = slices.DeleteFunc(some, func(f finding.Finding) bool { return o.acts && f.NeedsConsent }) // the user has seen those
			doc.Section(title, texts(some))
		}
	}
	section("Findings", finding.Error)
	section("Warnings", finding.Warning)
	r.Describe(doc)
	section("Notes", finding.Note)
	if o.counts {
		doc.Text(countFindings(findings) + ".")
	}
}

// countFindings counts the errors and the warnings, like "2 findings, 1 warning".
func countFindings(findings []finding.Finding) string {
	text := report.Count(len(finding.Select(findings, finding.IsError)), "finding")
	if warnings := finding.Select(findings, finding.IsWarning); len(warnings) > 0 {
		text += ", " + report.Count(len(warnings), "warning")
	}
	return text
}

// say prints the warnings and the notes on standard error. The terminal shows each once, so confirm may have shown it already.
func (o *output) say(findings []finding.Finding) {
	_, findings = finding.Split(findings, func(f finding.Finding) bool { return f.NeedsConsent })
	notes := finding.Select(findings, finding.IsNote)
	warnings := finding.Select(findings, finding.IsWarning)
	o.Note(wording.Indent(brief(o.words(), notes))...)
	o.Warn(wording.Indent(brief(o.words(), warnings))...)
}

// confirm returns the function through which a command shows what it is about to do, and gets the user's consent.
// It asks again only about what the user has not seen. yes stands for the answer.
func (o *output) confirm(yes bool) command.Confirm {
	var consent finding.Consent
	return func(ctx context.Context, findings []finding.Finding) error {
		o.say(findings)
		// The user agrees to each, so none is left out.
		question := wording.Indent(byCluster(o.words(), consent.Missing(findings)))
		if len(question) > 0 && !yes { // the report that has them would come too late
			o.Fault(wording.Indent(brief(o.words(), finding.Select(findings, finding.IsFailure)))...)
		}
		if err := o.Confirm(ctx, yes, question); err != nil {
			return err
		}
		consent.Give(findings)
		return nil
	}
}

// explain adds to an error the findings that say why, as its first hints.
func (o *output) explain(err error) error {
	explained, hasCauses := errors.AsType[*finding.ExplainedError](err)
	if !hasCauses {
		return err
	}
	lines := wording.Indent(brief(o.words(), explained.Findings))
	hinted := hint.Wrap(explained)
	if outer, isHinted := errors.AsType[*hint.Error](err); isHinted && errors.Is(outer.Err, explained) {
		lines = append(lines, outer.Hint)
	}
	return hinted.WithHint("%s", strings.Join(lines, "\n"))
}

// byCluster words each finding once, after the clusters of a fleet that have it.
func byCluster(printer wording.Printer, findings []finding.Finding) []string {
	var texts fleet.ByCluster
	for _, f := range findings {
		texts.Add(f.Place.Cluster, printer.Text(f))
	}
	return texts.Lines()
}

// brief cuts a long list short: one cluster's within each kind, and a fleet's as a whole.
func brief(printer wording.Printer, findings []finding.Finding) []string {
	if slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Place.Cluster != "" }) {
		return command.Capped(byCluster(printer, findings))
	}
	return printer.Brief(findings)
}
