package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/format/fleetfile"
)

type fleetInstallOptions struct {
	output
	upstreamFlags
	fleet   fleetFlags
	verify  verifyFlags
	options fleet.InstallOptions
	soak    time.Duration
}

func newFleetInstall(u *terminal.UI) *cobra.Command {
	o := fleetInstallOptions{output: output{acts: true}}
	cmd := &cobra.Command{
		Use: "install BUNDLE", Short: "Roll a bundle out to the fleet, wave by wave",
		Long: `It plans every cluster before it writes to any, and asks once. A wave is done when its clusters run the bundle,
their drivers have rolled, and they have stayed healthy for the soak. With --wave, the waves before must be done already.

It exits 1 when it stops: a cluster has failed, or an export waits for its commit; the state in its JSON says which.
The same command goes on from there. --yes never drops from a site what running drivers need.
After Ctrl-C it reports where each cluster stands and how to go back, and exits 2.`,
		Example: `  aicr fleet install oci://registry.example.com/gpu/stack:1.0.0 --yes
  aicr fleet install oci://registry.example.com/gpu/stack:1.0.0 --wave canary --dry-run`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	o.fleet.bind(cmd)
	f := cmd.Flags()
	f.DurationVar(&o.options.Timeout, "timeout", 30*time.Minute, "how long a cluster may go without progress")
	f.DurationVar(&o.soak, "soak", 0, "soak each wave for this long, whatever the fleet file says")
	f.BoolVar(&o.options.Prune, "prune", false, "uninstall what has left the bundle or is disabled")
	f.BoolVar(&o.options.Adopt, "adopt", false, adoptUsage)
	f.BoolVar(&o.options.AwaitGit, "await-git", false, "wait for up to --timeout until Git has delivered a wave's exports, and go on")
	f.BoolVarP(&o.options.Yes, "yes", "y", false, "go ahead without asking")
	f.BoolVar(&o.options.DryRun, "dry-run", false, "plan every cluster, and write nothing")
	o.verify.bind(cmd)
	o.upstreamFlags.bind(cmd, u)
	o.bindWithPage(cmd, u, "aicr fleet install")
	return cmd
}

func (o *fleetInstallOptions) run(cmd *cobra.Command, arg string) (err error) {
	var signer siteedit.Flags
	errs := []error{o.checkRegistryFlags(arg), o.verify.edit(&signer)}
	if o.options.DryRun {
		errs = append(errs, rejectUnusedFlags(cmd, "with --dry-run", "timeout", "soak", "yes", "await-git"))
	}
	if o.options.Timeout <= 0 || o.soak < 0 {
		errs = append(errs, errors.New("--timeout must be positive, and --soak not negative, like 30m"))
	}
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	options := o.options
	options.Registry = o.registry.get()
	if options.Upstream, err = o.upstream(); err != nil {
		return err
	}
	options.Signer = signer.Signer
	options.EndSigners = signer.EndSigners
	if cmd.Flags().Changed("soak") {
		options.Soak = &o.soak
	}
	for _, flag := range typed(cmd, append([]string{"fleet", "offline"}, registryFlagNames...)...) {
		options.RerunFlags = append(options.RerunFlags, strings.TrimSuffix(flag.Name+"="+flag.Value, "="))
	}
	clusters, wave, err := o.fleet.open(o.UI, true)
	if err != nil {
		return err
	}
	if err := checkRouteFlags(cmd, clusters.Clusters); err != nil {
		return err
	}
	o.printer = o.fixPrinter(cmd, arg)
	options.FirstWave = wave
	options.Confirm = o.confirm(options.Yes || options.DryRun)
	if options.Bundle, err = bundlesource.Open(cmd.Context(), options.Registry, arg); err != nil {
		return err
	}
	result, err := clusters.Install(cmd.Context(), options)
	if result == nil {
		return o.explain(err)
	}
	return cmp.Or(err, o.print(result)) // an interrupted rollout has a report too
}

// checkRouteFlags refuses the flags that are only for exports, or only for direct installs, where there are none.
func checkRouteFlags(cmd *cobra.Command, clusters []fleetfile.Cluster) error {
	exports := slices.DeleteFunc(slices.Clone(clusters), func(c fleetfile.Cluster) bool { return c.Export == "" })
	switch len(exports) {
	case 0:
		return rejectUnusedFlags(cmd, "where no cluster has an export", "await-git")
	case len(clusters):
		return rejectUnusedFlags(cmd, "where every cluster has an export, whose deployer takes over the releases that its site names", "adopt")
	}
	return nil
}
