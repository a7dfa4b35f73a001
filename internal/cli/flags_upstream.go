package cli

import (
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/render/chart"
)

// upstreamFlags say whether and how aicr reaches chart repositories and registries.
type upstreamFlags struct {
	offline  bool
	registry registryFlags
}

func (f *upstreamFlags) bind(cmd *cobra.Command, u *terminal.UI) {
	cmd.Flags().BoolVar(&f.offline, "offline", false, "download no chart, and look up no driver image (default $AICR_OFFLINE)")
	f.registry.bind(cmd, u)
	f.registry.client.MoreConfigs = []string{chart.HelmRegistryConfig()}
}

func (f *upstreamFlags) upstream() (*command.Upstream, error) {
	offline := f.offline
	if text := os.Getenv("AICR_OFFLINE"); text != "" && !f.registry.cmd.Flags().Changed("offline") {
		var err error
		if offline, err = strconv.ParseBool(text); err != nil {
			return nil, fmt.Errorf("AICR_OFFLINE is %q: set it to true or false", text)
		}
	}
	return &command.Upstream{Registry: f.registry.get(), Offline: offline}, nil
}

// checkRegistryFlags refuses the registry's flags where nothing is asked of one: offline, and with a bundle that is elsewhere.
func (f *upstreamFlags) checkRegistryFlags(bundle string) error {
	upstream, err := f.upstream()
	if err != nil || !upstream.Offline {
		return err
	}
	return f.registry.onlyFor(bundle)
}
