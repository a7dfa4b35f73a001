package cli

import (
	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/pkg/oci"
)

var registryFlagNames = []string{"plain-http", "ca-file", "registry-config"}

// registryFlags are oras's.
type registryFlags struct {
	client    oci.Client
	plainHTTP bool
	cmd       *cobra.Command
}

func (r *registryFlags) bind(cmd *cobra.Command, u *terminal.UI) {
	r.cmd = cmd
	r.client.Warn = func(message string) { u.Warn(u.Secrets.Hide(message)) }
	cmd.Flags().BoolVar(&r.plainHTTP, "plain-http", false, "reach registries without TLS (the default for localhost)")
	cmd.Flags().StringVar(&r.client.CAFile, "ca-file", "", "trust the certificates in `FILE` too")
	cmd.Flags().StringVar(&r.client.RegistryConfig, "registry-config", "", "take credentials from `FILE`, not from Docker's config.json")
}

func (r *registryFlags) get() *oci.Client {
	if r.cmd.Flags().Changed("plain-http") {
		r.client.PlainHTTP = &r.plainHTTP
	}
	return &r.client
}

// onlyFor refuses the flags unless place is in a registry.
func (r *registryFlags) onlyFor(place string) error {
	if oci.IsReference(place) {
		return nil
	}
	return rejectUnusedFlags(r.cmd, "without an oci:// reference", registryFlagNames...)
}
