package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/pkg/oci"
	"aicr.example/aicr/pkg/site"
)

// fixPrinter words fixes that install what check or diff was given. bundle is "" for the recorded one.
func (o *output) fixPrinter(cmd *cobra.Command, bundle string) wording.Printer {
	repeated := slices.Concat(siteFlagNames, clusterFlagNames, []string{"namespace"})
	if oci.IsReference(bundle) {
		repeated = append(repeated, registryFlagNames...)
	}
	return wording.Printer{
		Bundle: bundle, Flags: typed(cmd, repeated...), Secrets: &o.Secrets, From: fromFlags(cmd, ""),
		FleetFlags: typed(cmd, append(repeated, "fleet")...),
	}
}

// previewPrinter is fixPrinter for a command that records nothing.
func (o *output) previewPrinter(cmd *cobra.Command, bundle string, recorded site.Site) wording.Printer {
	printer := o.fixPrinter(cmd, bundle)
	printer.IsPreview = true
	for _, entry := range siteedit.Entries(recorded) {
		printer.Recorded = append(printer.Recorded, finding.Flag{Name: entry.Flag, Value: entry.Value})
	}
	return printer
}

// knownKubeVersion returns the version that charts are rendered for, or "" where that is only assumed.
func knownKubeVersion(cmd *cobra.Command, v view, renderer chart.Renderer) string {
	if v.client == nil && !cmd.Flags().Changed("kube-version") {
		return ""
	}
	return renderer.Cluster.Version
}
