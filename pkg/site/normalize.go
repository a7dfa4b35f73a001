package site

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/imageref"
	"aicr.example/aicr/pkg/scheduling"
)

// Normalized returns a copy in the one form that equal sites share: sorted, and without duplicates or empty parts.
// The copy has its own maps and lists, but for those of Flux, which nothing edits.
func (s Site) Normalized() (Site, error) {
	s.Accelerated = normalizedPlacement(s.Accelerated)
	s.System = normalizedPlacement(s.System)
	s.Gates = s.Gates.Added()
	s.Disabled = slices.Compact(slices.Sorted(slices.Values(s.Disabled)))
	s.DeploySelectors = union(s.DeploySelectors, nil)
	s.Images.Mirror = imageref.Prefix(s.Images.Mirror)
	s.Verify = s.Verify.normalized()
	err := errors.Join(
		normalize("values", &s.Values, normalizedValues),
		normalize("secretValues", &s.SecretValues, normalizedSecretValues),
		normalize("allowSecrets", &s.AllowSecrets, normalizedAllowances),
		normalize("releaseNames", &s.ReleaseNames, normalizedReleaseNames),
		normalize("tolerationLists", &s.TolerationLists, normalizedLists),
		normalize("gpuClients", &s.GPUClients, normalizedClients),
		normalize("excludeNodes", &s.ExcludeNodes, normalizedSelectors),
		normalize("deployLabels", &s.DeployLabels, normalizedLabels),
		normalize("drivers", &s.Drivers, normalizedDrivers),
		normalize("sharing", &s.Sharing, normalizedSharing),
		normalize("test", &s.Test, normalizedTest),
	)
	return s, err
}

// normalize replaces a field with its normal form, and names the field in an error.
func normalize[T any](name string, field *T, normalized func(T) (T, error)) (err error) {
	*field, err = normalized(*field)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func normalizedValues(byComponent map[string]values.Map) (map[string]values.Map, error) {
	out := map[string]values.Map{}
	for component, tree := range byComponent {
		plain, err := values.Plain(tree)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", component, err)
		}
		if len(plain) > 0 {
			out[component] = plain
		}
	}
	return out, nil
}

func normalizedClients(clients []string) (out []string, err error) {
	for _, client := range clients {
		if gpuoperator.IsWorkload(client) {
			ref, err := gpuoperator.ParseWorkload(client)
			if err != nil {
				return nil, err
			}
			client = gpuoperator.WorkloadName(ref)
		}
		out = append(out, client)
	}
	slices.Sort(out)
	return slices.Compact(out), nil
}

func normalizedSelectors(texts []string) (out []string, err error) {
	for _, text := range texts {
		selector, err := gpuoperator.ParseNodeSelector(text)
		if err != nil {
			return nil, err
		}
		out = append(out, selector.String())
	}
	slices.Sort(out)
	return slices.Compact(out), nil
}

func normalizedPlacement(p scheduling.Placement) (out scheduling.Placement) {
	out.Tolerations = scheduling.Additions(nil, p.Tolerations)
	if len(p.NodeSelector) > 0 {
		out.NodeSelector = maps.Clone(p.NodeSelector)
	}
	return out
}

func normalizedLabels(entries []DeployLabel) (out []DeployLabel, err error) {
	for _, entry := range entries {
		selector, err := gpuoperator.ParseNodeSelector(entry.Nodes)
		if err != nil {
			return nil, err
		}
		for operand, deploy := range entry.Labels {
			i := slices.IndexFunc(out, func(d DeployLabel) bool { return d.Nodes == selector.String() })
			if i < 0 {
				i = len(out)
				out = append(out, DeployLabel{Nodes: selector.String(), Labels: map[string]bool{}})
			}
			operand = strings.TrimPrefix(operand, gpuoperator.DeployPrefix)
			if earlier, set := out[i].Labels[operand]; set && earlier != deploy {
				return nil, fmt.Errorf("%s is both true and false for %s; keep one", operand, selector)
			}
			out[i].Labels[operand] = deploy
		}
	}
	slices.SortFunc(out, func(a, b DeployLabel) int { return strings.Compare(a.Nodes, b.Nodes) })
	return out, nil
}
