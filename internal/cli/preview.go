package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/pkg/oci"
)

// fixPrinter words fixes that install what check or diff was given. bundle is "" for the recorded one.
func (o *output) fixPrinter(cmd *cobra.Command, bundle string) wording.Printer {
	repeated := slices.Concat(siteFlagNames, clusterFlagNames, []string{"namespace"})
	if oci.IsReference(bundle) {
		repeated = append(repeated, registryFlagNames...)
	}
	return wording.Printer{Bundle: bundle, Flags: typed(cmd, repeated...), Secrets: &o.Secrets, From: fromFlags(cmd, "")}
}

// knownKubeVersion returns the version that charts are rendered for, or "" where that is only assumed.
func knownKubeVersion(cmd *cobra.Command, v view, renderer chart.Renderer) string {
	if v.client == nil && !cmd.Flags().Changed("kube-version") {
		return ""
	}
	return renderer.Cluster.Version
}
