package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/platform"
	"aicr.example/aicr/pkg/recipe"
)

const platformsCaveat = "The built-in platforms come from their vendors' documents. None was run on the platform itself."

func newPlatform(u *terminal.UI) *cobra.Command {
	cmd := &cobra.Command{Use: "platform", Short: "List and show the platforms that --platform takes"}
	cmd.AddCommand(newPlatformList(u), newPlatformShow(u))
	return cmd
}

// platforms returns those of the --registry file and the built-in ones.
func (r *recipeFlags) platforms() (platform.Catalog, error) {
	registry, err := recipe.LoadRegistry(r.registry)
	if err != nil {
		return platform.Catalog{}, err
	}
	return registry.OwnPlatforms().Over(recipe.BuiltinPlatforms()), nil
}

// platformNames is a candidatesFunc.
func (r *recipeFlags) platformNames([]string, string) []string {
	catalog, _ := r.platforms() // completion has nowhere to show an error
	return catalog.Offered()
}

// carriedPlatformNames is a candidatesFunc. It reads only a local bundle, and offers the built-in names for any other.
func carriedPlatformNames(args []string, _ string) []string {
	if b, err := localBundle(args); err == nil && !b.Catalog.IsZero() {
		return b.Catalog.Offered()
	}
	return recipe.BuiltinPlatforms().Offered()
}

// masked hides the secrets in a platform's values by their keys.
func masked(p platform.Platform) platform.Platform {
	mask := func(layer platform.Values) platform.Values {
		out := platform.Values{}
		for name, tree := range layer {
			out[name] = redact.Mask(nil, tree).(values.Map)
		}
		return out
	}
	alternatives := p.Alternatives
	p.Values = mask(p.Values)
	p.Alternatives = nil
	for _, alternative := range alternatives {
		p.Alternatives = append(p.Alternatives, mask(alternative))
	}
	return p
}

type platformList struct {
	Platforms []platform.Platform `json:"platforms"`
	finding.Report
}

func (l *platformList) Describe(doc *report.Doc) {
	var rows [][]string
	var unsupported []string
	for _, p := range l.Platforms {
		if p.Unsupported == "" {
			rows = append(rows, []string{p.Name, p.Description})
		} else {
			unsupported = append(unsupported, report.Wrap(p.Name+": "+p.Unsupported, 94))
		}
	}
	doc.Table([]string{"platform", "description"}, rows)
	doc.Section("Recognised, and not offered", unsupported)
	doc.Text(platformsCaveat)
}

func newPlatformList(u *terminal.UI) *cobra.Command {
	var out output
	var flags recipeFlags
	cmd := &cobra.Command{
		Use: "list", Short: "List the platforms", Example: "  aicr platform list",
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			catalog, err := flags.platforms()
			if err != nil {
				return err
			}
			list := &platformList{}
			for _, p := range catalog.Platforms {
				list.Platforms = append(list.Platforms, masked(p))
			}
			return out.print(list)
		},
	}
	flags.bindRegistry(cmd)
	out.bind(cmd, u)
	return cmd
}

type shownPlatform struct {
	platform.Platform
	// Follows are the values that the platform's own bring with them.
	Follows platform.Values `json:"follows,omitempty"`
	finding.Report
}

func (p *shownPlatform) Describe(doc *report.Doc) {
	doc.Title(strings.TrimSuffix(p.Name+": "+p.Description, ": "))
	doc.Text("A Node shows it by " + cmp.Or(p.Nodes.String(), "nothing: the site has to say so") + ".")
	showValues := func(heading string, layer platform.Values) {
		if len(layer) > 0 {
			doc.Heading(heading)
			doc.Code(string(yamlfile.Marshal(layer)))
		}
	}
	showList := func(heading string, items []string) {
		var wrapped []string
		for _, item := range items {
			wrapped = append(wrapped, report.Wrap(item, 94))
		}
		doc.Section(heading, wrapped)
	}
	if p.Unsupported != "" {
		showList("Not offered", []string{p.Unsupported})
	} else if len(p.Values) == 0 {
		doc.Text("It needs no values.")
	}
	showValues("Values", p.Values)
	showValues("What follows from them", p.Follows)
	for _, alternative := range p.Alternatives {
		showValues("Values that do the same job", alternative)
	}
	showList("Notes", p.Notes)
	showList("Sources", p.Sources)
	showList("Unconfirmed", p.Unconfirmed)
	doc.Text(platformsCaveat)
}

func newPlatformShow(u *terminal.UI) *cobra.Command {
	var out output
	var flags recipeFlags
	cmd := &cobra.Command{
		Use: "show NAME", Short: "Show a platform's values, how a Node shows it, and its sources", Example: "  aicr platform show k3s",
		Args: arguments(1, 1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			return flags.platformNames(args, typed), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			catalog, err := flags.platforms()
			if err != nil {
				return err
			}
			p, err := catalog.Find(args[0])
			if err != nil {
				return err
			}
			shown := &shownPlatform{Platform: masked(p), Follows: platform.Values{}}
			for _, rule := range catalog.Follows {
				if value, due := rule.Due(nil, p.Values, p.Values); due {
					shown.Follows[rule.Component] = values.DeepCopy(shown.Follows[rule.Component])
					values.Set(shown.Follows[rule.Component], rule.Path, value)
				}
			}
			return out.print(shown)
		},
	}
	flags.bindRegistry(cmd)
	out.bind(cmd, u)
	return cmd
}
