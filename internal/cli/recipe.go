package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command/lock"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/pkg/recipe"
)

type recipeFlags struct{ name, registry, lock string }

func (r *recipeFlags) bindRegistry(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.registry, "registry", "",
		"add the components and platforms in `FILE` to the built-in ones, or replace those of the same name")
}

func (r *recipeFlags) bind(cmd *cobra.Command, initial string) {
	cmd.Flags().StringVarP(&r.name, "recipe", "r", initial, "a built-in recipe or a recipe file: `NAME|FILE`")
	complete(cmd, "recipe", cobra.FixedCompletions(recipe.Builtin(), cobra.ShellCompDirectiveDefault))
	cmd.Flags().StringVar(&r.lock, "lock", "", "the `FILE` with the charts' digests (default "+lock.FileName+" beside the recipe)")
	r.bindRegistry(cmd)
}

func (r *recipeFlags) load(nameOrFile string) (*recipe.Recipe, error) {
	registry, err := recipe.LoadRegistry(r.registry)
	if err != nil {
		return nil, err
	}
	return registry.Load(nameOrFile)
}

// collectSecrets notes the likely secrets in a recipe's values.
func collectSecrets(secrets *redact.Secrets, r *recipe.Recipe) {
	secrets.Public(r.Name)
	for _, c := range r.Components {
		secrets.Public(c.Name, c.Namespace, c.Chart.Name)
		secrets.Collect(c.Values)
	}
	for _, p := range r.Platforms.Platforms {
		for _, tree := range p.Values {
			secrets.Collect(tree)
		}
	}
}

func newRecipe(u *terminal.UI) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recipe",
		Short: "List, show, lint and lock recipes, and find newer charts",
	}
	cmd.AddCommand(newRecipeList(u), newRecipeShow(u), newRecipeLint(u), newRecipeLock(u), newRecipeOutdated(u))
	return cmd
}

type recipeList struct {
	Recipes []recipeSummary `json:"recipes"`
	// Components are all that a recipe can name.
	Components []string `json:"components"`
	// Versions are the registry's, by component.
	Versions map[string]string `json:"versions"`
	finding.Report
}

type recipeSummary struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Components  []string `json:"components"`
}

func (l *recipeList) Describe(doc *report.Doc) {
	var rows [][]string
	for _, r := range l.Recipes {
		rows = append(rows, []string{r.Name, r.Description})
	}
	doc.Table([]string{"recipe", "description"}, rows)
	rows = nil
	for _, name := range l.Components {
		var usedBy []string
		for _, r := range l.Recipes {
			if slices.Contains(r.Components, name) {
				usedBy = append(usedBy, r.Name)
			}
		}
		rows = append(rows, []string{name, l.Versions[name], strings.Join(usedBy, ", ")})
	}
	doc.Table([]string{"component", "version", "in recipes"}, rows)
}

func newRecipeList(u *terminal.UI) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use: "list", Short: "List the built-in recipes and components", Example: "  aicr recipe list",
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			registry, err := recipe.LoadRegistry("")
			if err != nil {
				return err
			}
			list := &recipeList{Components: registry.Names(), Versions: map[string]string{}}
			for _, name := range list.Components {
				alone, err := registry.Alone(name)
				if err != nil {
					return err
				}
				list.Versions[name] = alone.Components[0].Chart.Version
			}
			for _, name := range recipe.Builtin() {
				r, err := registry.Load(name)
				if err != nil {
					return err
				}
				summary := recipeSummary{Name: r.Name, Description: r.Description}
				for _, c := range r.Components {
					summary.Components = append(summary.Components, c.Name)
				}
				list.Recipes = append(list.Recipes, summary)
			}
			return out.print(list)
		},
	}
	out.bind(cmd, u)
	return cmd
}

// kindRecipe is what a recipe's files ask for and aicr does not do.
const kindRecipe finding.Kind = "recipe"

type shownRecipe struct {
	*recipe.Recipe
	finding.Report
}

func (r *shownRecipe) Describe(doc *report.Doc) {
	doc.Title(strings.TrimSuffix(r.Name+": "+r.Description, ": "))
	var rows [][]string
	for _, c := range r.Components {
		rows = append(rows, []string{c.Name, c.Chart.Version, c.Namespace, strings.Join(c.DependsOn, ", ")})
	}
	doc.Table([]string{"component", "version", "namespace", "after"}, rows)
	for _, c := range r.Components {
		if len(c.Values) > 0 {
			doc.Heading("Values of " + c.Name)
			doc.Code(string(yamlfile.Marshal(c.Values)))
		}
	}
}

func newRecipeShow(u *terminal.UI) *cobra.Command {
	var out output
	var flags recipeFlags
	cmd := &cobra.Command{
		Use: "show NAME|FILE", Short: "Show a recipe with all that it extends", Example: "  aicr recipe show dra",
		Args: arguments(1, 1), ValidArgsFunction: cobra.FixedCompletions(recipe.Builtin(), cobra.ShellCompDirectiveDefault),
		RunE: func(_ *cobra.Command, args []string) error {
			r, err := flags.load(args[0])
			if err != nil {
				return err
			}
			collectSecrets(&u.Secrets, r)
			for i, c := range r.Components {
				r.Components[i].Values = u.Secrets.Mask(c.Values)
			}
			shown := &shownRecipe{Recipe: r}
			shown.Add(finding.FromTexts(kindRecipe, finding.Warning, r.Warnings)...)
			r.Warnings = nil
			out.acts = true
			return out.print(shown)
		},
	}
	flags.bindRegistry(cmd)
	out.bind(cmd, u)
	return cmd
}
