package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/recipe"
)

func complete(cmd *cobra.Command, flag string, f cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, f); err != nil {
		panic(err) // the flag's name is misspelled
	}
}

// candidatesFunc lists what may complete typed, given the command's arguments so far.
type candidatesFunc func(args []string, typed string) []string

// offer completes each of flags with those of candidates that start with what was typed.
func offer(cmd *cobra.Command, candidates candidatesFunc, flags ...string) {
	for _, flag := range flags {
		complete(cmd, flag, func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			matches := slices.DeleteFunc(candidates(args, typed), func(s string) bool { return !strings.HasPrefix(s, typed) })
			directive := cobra.ShellCompDirectiveNoFileComp
			if slices.ContainsFunc(matches, func(s string) bool { return strings.HasSuffix(s, ":") || strings.HasSuffix(s, "=") }) {
				directive |= cobra.ShellCompDirectiveNoSpace
			}
			return matches, directive
		})
	}
}

func completeBundle(cmd *cobra.Command, flags *recipeFlags) {
	perComponent := func(candidates func(recipe.Component) []string) candidatesFunc {
		return func([]string, string) (out []string) {
			r, err := flags.load(flags.name)
			if err != nil {
				return nil // completion has nowhere to show an error
			}
			for _, c := range r.Components {
				out = append(out, candidates(c)...)
			}
			return out
		}
	}
	componentPrefix := func(c recipe.Component) []string { return []string{c.Name + ":"} }
	offer(cmd, func(args []string, typed string) []string {
		return append(perComponent(schedulingPaths)(args, typed), "all", "drivers", "images", "platform", "upgrades")
	}, "dynamic")
	offer(cmd, flags.platformNames, "platform")
	offer(cmd, perComponent(componentPrefix), "set", "set-string", "set-json", "values")
	offer(cmd, func([]string, string) []string { return slices.Clone(classNames) }, "dynamic-tolerations", "dynamic-selectors")
}

// schedulingPaths lists a component's toleration and selector paths, as COMPONENT:PATH.
func schedulingPaths(c recipe.Component) (out []string) {
	active := c.Traits.Active(c.Values, nil)
	for _, t := range active.Tolerations {
		out = append(out, c.Name+":"+t.Path.String())
	}
	for _, s := range active.Selectors {
		out = append(out, c.Name+":"+s.Path.String())
	}
	return out
}

func completeSite(cmd *cobra.Command) {
	offer(cmd, carriedPlatformNames, "platform")
	offer(cmd, perBundledComponent(func(c bundle.Component, _ string) []string {
		return around(c.Name+":", settablePaths(c), "=")
	}), "set", "set-string", "set-json", "set-secret")
	offer(cmd, perBundledComponent(func(c bundle.Component, _ string) []string {
		if !c.Optional {
			return nil
		}
		return []string{c.Name}
	}), "disable")
	offer(cmd, perBundledComponent(func(c bundle.Component, _ string) []string {
		return around(c.Name+":", settablePaths(c), "")
	}), "unset")
	offer(cmd, perBundledComponent(func(c bundle.Component, _ string) []string { return []string{c.Name + ":"} }), "values")
	offer(cmd, perBundledComponent(func(c bundle.Component, _ string) []string {
		return []string{c.Name}
	}), "gpu-client")
	offer(cmd, perBundledComponent(func(c bundle.Component, typed string) []string {
		if strings.Contains(typed, "=") {
			return around(c.Name+"=", gpuoperator.OperandNames(), "")
		}
		return []string{c.Name + "="}
	}), "deploy-selector")
	offer(cmd, func(_ []string, typed string) []string {
		if selector, _, ok := strings.Cut(typed, ":"); ok {
			return around(selector+":", gpuoperator.OperandNames(), "=false")
		}
		return nil
	}, "deploy-label")
}

// localBundle opens the bundle that args name, but never one in a registry: a key press must not wait for a network.
func localBundle(args []string) (*bundle.Bundle, error) {
	if len(args) == 0 {
		return bundle.Open(bundlesource.Default)
	}
	return bundle.Open(cmp.Or(args[len(args)-1], bundlesource.Default))
}

func perBundledComponent(candidates func(c bundle.Component, typed string) []string) candidatesFunc {
	return func(args []string, typed string) (out []string) {
		b, err := localBundle(args)
		if err != nil {
			return nil // completion has nowhere to show an error
		}
		for _, c := range b.Components {
			out = append(out, candidates(c, typed)...)
		}
		return out
	}
}

// settablePaths lists the placeholders and parameters that --set may fill. A toleration list has its own flags.
func settablePaths(c bundle.Component) (paths []string) {
	for _, p := range c.Placeholders {
		t, registered := c.Scheduling.TolerationAt(p)
		if !registered || !t.Path.Equal(p) {
			paths = append(paths, p.String())
		}
	}
	for _, p := range c.Parameters {
		paths = append(paths, p.Name)
	}
	return paths
}

// around puts prefix before each item, and suffix after it.
func around(prefix string, items []string, suffix string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = prefix + item + suffix
	}
	return out
}
