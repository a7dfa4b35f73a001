package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
	cmd.Flags().BoolVar(&r.plainHTTP, "plain-http", false, "allow HTTP for the oci:// references on the command line, as for localhost")
	cmd.Flags().StringVar(&r.client.CAFile, "ca-file", "", "trust the certificates in `FILE` too")
	cmd.Flags().StringVar(&r.client.RegistryConfig, "registry-config", "", "take credentials from `FILE`, not from Docker's config.json")
}

func (r *registryFlags) get() *oci.Client {
	if r.cmd.Flags().Changed("plain-http") && r.client.PlainHTTP == nil {
		r.client.PlainHTTP = &r.plainHTTP
		r.client.PlainHTTPFor = r.references()
	}
	return &r.client
}

// references returns those among the command's arguments and the values of its flags.
func (r *registryFlags) references() []string {
	words := slices.Clone(r.cmd.Flags().Args())
	r.cmd.Flags().Visit(func(flag *pflag.Flag) { words = append(words, flag.Value.String()) })
	return slices.DeleteFunc(words, func(word string) bool { return !oci.IsReference(word) })
}

// onlyFor refuses the flags unless place is in a registry.
func (r *registryFlags) onlyFor(place string) error {
	if oci.IsReference(place) {
		return nil
	}
	return rejectUnusedFlags(r.cmd, "without an oci:// reference", registryFlagNames...)
}
