package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/command/lint"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/scan"
	"aicr.example/aicr/pkg/recipe"
)

// lintFlags are shared by the two commands that hold a registry against its charts.
type lintFlags struct {
	output
	recipe recipeFlags
	charts chartFlags
}

func (f *lintFlags) bind(cmd *cobra.Command, u *terminal.UI) {
	f.recipe.bind(cmd, "")
	f.charts.bind(cmd, u)
	f.output.bind(cmd, u)
}

func (f *lintFlags) open(cmd *cobra.Command) (renderer chart.Renderer, scope lint.Scope, err error) {
	scope = lint.Scope{Recipe: f.recipe.name, OwnRegistry: f.recipe.registry != ""}
	if scope.Registry, err = recipe.LoadRegistry(f.recipe.registry); err != nil {
		return renderer, scope, err
	}
	if renderer, err = f.charts.renderer(cmd.Context(), nil); err != nil {
		return renderer, scope, err
	}
	// A chart's error may quote a value. lint reports what does not resolve.
	for _, name := range scope.Registry.Names() {
		if r, err := scope.Registry.Alone(name); err == nil {
			collectSecrets(&f.Secrets, r)
		}
	}
	if scope.Recipe == "" {
		return renderer, scope, rejectUnusedFlags(cmd, "without --recipe", "lock")
	}
	r, err := scope.Registry.Load(scope.Recipe)
	if err != nil {
		return renderer, scope, err
	}
	collectSecrets(&f.Secrets, r)
	scope.Lock, err = f.recipe.readLock()
	return renderer, scope, err
}

func newRecipeLint(u *terminal.UI) *cobra.Command {
	var flags lintFlags
	cmd := &cobra.Command{
		Use:   "lint",
		Short: "Prove each path in the registry against its chart",
		Long: `It renders each component with a marker in each path, and prints the registry lines that would fix a finding.
Without --recipe it checks each component of the --registry file; with neither, every built-in component and recipe.
It proves that each platform's values reach the charts' output, and warns of other values that have no effect.
It exits 1 on an error, with --strict on a warning too, and when a chart cannot be had.`,
		Example: `  aicr recipe lint --recipe default
  aicr recipe lint --registry registry.yaml`,
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			renderer, scope, err := flags.open(cmd)
			if err != nil {
				return err
			}
			result, err := lint.Run(cmd.Context(), renderer, scope)
			if err != nil {
				return err
			}
			return flags.print(&lintReport{Report: result, printer: flags.words()})
		},
	}
	flags.bind(cmd, u)
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "exit 1 on a warning too")
	return cmd
}

// lintReport lays a lint out, with each finding's lines ready to paste.
type lintReport struct {
	*lint.Report
	printer wording.Printer
}

func (*lintReport) placesFindings() {}

func (r *lintReport) Describe(doc *report.Doc) {
	notes, problems := finding.Split(r.Findings, finding.IsNote)
	unchecked, problems := finding.Split(problems, finding.OfKind(scan.ChartUnavailable))
	for _, f := range r.printer.Print(problems) {
		heading := fmt.Sprintf("%s: %s: %s", f.Component, f.Kind, strings.Join(f.Subjects, ", "))
		if f.Severity == finding.Warning {
			heading += " (warning)"
		}
		doc.Heading(heading)
		doc.List([]string{report.Wrap(f.Message, 94)})
		if f.Fix.Registry != "" {
			doc.Code("  - name: " + f.Component + strings.ReplaceAll("\n"+f.Fix.Registry, "\n", "\n    "))
		}
	}
	for _, entry := range r.Entries {
		doc.Heading(entry.Component + ": all the lines to add")
		doc.Code("  - name: " + entry.Component + "\n" + entry.Lines)
	}
	doc.Section("Not checked", r.printer.Texts(unchecked))
	doc.Section("Notes", r.printer.Texts(notes))
	if r.ImagePaths > 0 {
		doc.Text(report.Count(r.ImagePaths, "image path") + " proven to take a mirror.")
	}
	if r.PlatformValues > 0 {
		doc.Text(report.Count(r.PlatformValues, "platform value") + " proven to reach a chart's output.")
	}
	doc.Text(fmt.Sprintf("%s checked, %s proven, %s.",
		report.Count(len(r.Checked), "component"), report.Count(r.Paths, "path"), report.Count(len(problems), "finding")))
}

func newRecipeOutdated(u *terminal.UI) *cobra.Command {
	var flags lintFlags
	cmd := &cobra.Command{
		Use:   "outdated",
		Short: "List newer chart versions, and say whether the registry's paths hold for them",
		Long: `It lints each component at its newest version. Pre-releases count only for a chart that is at one.
It exits 1 if there is a newer version, or a repository could not be asked.`,
		Example: "  aicr recipe outdated --recipe default",
		Args:    arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := rejectUnusedFlags(cmd, "on versions that are not locked yet", "lock"); err != nil {
				return err
			}
			renderer, scope, err := flags.open(cmd)
			if err != nil {
				return err
			}
			result, err := lint.FindOutdated(cmd.Context(), renderer, scope)
			if err != nil {
				return err
			}
			return flags.print(result)
		},
	}
	flags.bind(cmd, u)
	return cmd
}
