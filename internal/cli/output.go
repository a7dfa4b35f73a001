package cli

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/engine/finding"
)

// choice is a flag with a fixed set of values.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return suggest.Unknown("value", value, c.allowed)
	}
	c.value = value
	return nil
}

func (c *choice) bind(cmd *cobra.Command, name, usage, initial string, allowed ...string) {
	*c = choice{initial, allowed}
	cmd.Flags().Var(c, name, usage)
	complete(cmd, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// output prints a command's report in the form that --format picks.
type output struct {
	*terminal.UI
	format choice
	// limit is the most that the Markdown may take, or 0.
	limit int
	// title is the page's.
	title string
	// printer words findings, with fixes that repeat what the user typed.
	printer wording.Printer
	// strict makes a warning fail the command.
	strict bool
	// counts ends the report with the number of its findings.
	counts bool
	// acts marks a command that does something. Its warnings and notes go to standard error, and stay out of the report's text.
	acts bool
}

func (o *output) bind(cmd *cobra.Command, u *terminal.UI) {
	o.UI = u
	o.format.bind(cmd, "format", "`FORM` of the report: table, json, yaml or markdown", "table", "table", "json", "yaml", "markdown")
}

// bindWithPage is bind for a report that has a grid.
func (o *output) bindWithPage(cmd *cobra.Command, u *terminal.UI, title string) {
	o.UI = u
	o.title = title
	o.format.bind(cmd, "format", "`FORM` of the report: table, json, yaml, markdown or html", "table",
		"table", "json", "yaml", "markdown", "html")
}

// result is a command's report: a pointer to a struct that embeds finding.Report, and that is also its JSON.
type result interface {
	Describe(*report.Doc)
	All() []finding.Finding
	Fails(strict bool) bool
}

// print writes the report, and returns errFindings for one that fails the command.
func (o *output) print(r result) error {
	if o.acts {
		o.say(r.All())
	}
	data, err := o.render(r)
	if err == nil {
		_, err = o.Out.Write(data)
	}
	if err == nil && r.Fails(o.strict) {
		return errFindings
	}
	return err
}

// printFile is print for a command whose output is a file, which is whole. All its findings go to standard error.
func (o *output) printFile(data []byte, findings []finding.Finding) error {
	o.say(findings)
	failures := finding.Select(findings, finding.IsError)
	o.Warn(wording.Indent(o.words().Brief(failures))...)
	if _, err := o.Out.Write(data); err != nil || len(failures) == 0 {
		return err
	}
	return errFindings
}

// encode returns the report's JSON, with the findings as its last field.
func (o *output) encode(r result) ([]byte, error) {
	own, err := marshal(r)
	if err != nil {
		return own, err
	}
	last, err := marshal(&struct {
		Findings []wording.Printed `json:"findings"`
	}{o.words().Print(r.All())})
	if string(own) == "{}\n" {
		return last, err
	}
	return slices.Concat(bytes.TrimSuffix(own, []byte("\n}\n")), []byte(","), bytes.TrimPrefix(last, []byte("{"))), err
}

func marshal(pointer any) ([]byte, error) {
	fillLists(reflect.ValueOf(pointer))
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	err := enc.Encode(pointer)
	return buf.Bytes(), err
}

func (o *output) render(r result) ([]byte, error) {
	if o.format.value == "json" || o.format.value == "yaml" {
		data, err := o.encode(r)
		if err != nil {
			return nil, err
		}
		if o.format.value == "yaml" {
			return yamlfile.Marshal(json.RawMessage(data)), nil
		}
		return data, nil
	}
	doc := report.Doc{ForPage: o.format.value == "html"}
	o.layOut(&doc, r)
	if doc.ForPage {
		return doc.HTML(o.title)
	}
	if o.format.value == "markdown" {
		return []byte(doc.MarkdownWithin(o.limit)), nil
	}
	return []byte(doc.Terminal(o.ColorOut)), nil
}

// fillLists turns each nil slice into an empty one, so that a script can loop over any list without a test for null.
func fillLists(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			fillLists(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() {
				fillLists(v.Field(i))
			}
		}
	case reflect.Slice:
		if v.IsNil() && v.CanSet() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		for i := range v.Len() {
			fillLists(v.Index(i))
		}
	default:
	}
}
