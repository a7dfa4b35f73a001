package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/format/fleetfile"
)

func newFleet(u *terminal.UI) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fleet",
		Short: "Check, compare, watch and install on many clusters",
	}
	cmd.AddCommand(newFleetCheck(u), newFleetDiff(u), newFleetSnapshot(u), newFleetStatus(u), newFleetInstall(u), newFleetRollout(u))
	return cmd
}

// fleetFlags pick clusters from the fleet file.
type fleetFlags struct{ file, selector, wave string }

func (f *fleetFlags) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.file, "fleet", fleetfile.Default, "the `FILE` that lists the clusters and the waves")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "only the clusters that `SELECTOR` matches, like stage=prod or name=east")
	cmd.Flags().StringVar(&f.wave, "wave", "", "only the clusters of the wave `NAME`")
}

// open returns the selected clusters, and the index of --wave. withEarlier also takes the waves before that.
func (f *fleetFlags) open(u *terminal.UI, withEarlier bool) (selected *fleet.Fleet, wave int, err error) {
	file, err := fleetfile.Read(f.file)
	if err != nil {
		return nil, 0, err
	}
	selector, err := labels.Parse(f.selector)
	if err != nil {
		return nil, 0, fmt.Errorf("-l %q is not a label selector: %w", f.selector, err)
	}
	if f.wave != "" {
		if wave, err = file.WaveNamed(f.wave); err != nil {
			return nil, 0, fmt.Errorf("--wave: %w", err)
		}
	}
	selected = &fleet.Fleet{File: file, Progress: u, Secrets: &u.Secrets}
	found := false
	for _, c := range file.Clusters {
		inWave := f.wave == "" || file.WaveOf(c) == wave
		if c.Matches(selector) && (inWave || withEarlier && file.WaveOf(c) < wave) {
			selected.Clusters = append(selected.Clusters, c)
			found = found || inWave
		}
	}
	if !found {
		return nil, 0, fmt.Errorf("-l %s leaves no cluster of %s: correct it, or drop it", f.selector, f.file)
	}
	return selected, wave, nil
}

type forecastOptions struct {
	output
	fleet  fleetFlags
	charts chartFlags
	live   bool
	// base is a fleet file, or "".
	base string
}

const forecastHelp = `A cluster whose entry has a snapshot, or nodes and a site, is judged from those, and any other through its context.
The report opens with its verdict and the totals, and then groups the clusters that have the same outcome.
It exits 2 if a cluster could not be checked, and otherwise as the command for one cluster does.`

func (o *forecastOptions) bind(cmd *cobra.Command, u *terminal.UI) {
	o.fleet.bind(cmd)
	cmd.Flags().BoolVar(&o.live, "live", false, "ask each cluster, even where its entry has a snapshot or nodes")
	o.charts.bind(cmd, u)
	o.bindWithPage(cmd, u, "aicr fleet "+cmd.Name())
	o.limit = report.MaxComment / 2 // a check and a diff share one comment
}

func newFleetCheck(u *terminal.UI) *cobra.Command {
	var o forecastOptions
	cmd := &cobra.Command{
		Use: "check BUNDLE", Short: "Run aicr check for every cluster", Long: forecastHelp,
		Example: `  aicr fleet check ./bundle
  aicr fleet check ./bundle --format html > check.html`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args, (*fleet.Fleet).Check) },
	}
	o.bind(cmd, u)
	cmd.Flags().BoolVar(&o.strict, "strict", false, "exit 1 on a warning too, or a chart that could not be had")
	return cmd
}

func newFleetDiff(u *terminal.UI) *cobra.Command {
	var o forecastOptions
	cmd := &cobra.Command{
		Use: "diff [OLD] NEW", Short: "Forecast what a bundle changes in every cluster",
		Long: `A cluster's old site comes from --base, or else from the cluster, its export or its snapshot.
With one bundle, so does its old bundle. Where none of those tells, the effect is unknown, and it exits 1.

` + forecastHelp,
		Example: `  aicr fleet diff old.tgz ./bundle --format markdown
  aicr fleet diff ./bundle`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd, args, (*fleet.Fleet).Diff)
		},
	}
	o.bind(cmd, u)
	cmd.Flags().StringVar(&o.base, "base", "", "the fleet `FILE` from before the change, in a checkout that has its site files")
	return cmd
}

type forecastFunc func(*fleet.Fleet, context.Context, fleet.ForecastOptions) (*fleet.Forecast, error)

func (o *forecastOptions) run(cmd *cobra.Command, args []string, forecast forecastFunc) error {
	clusters, _, err := o.fleet.open(o.UI, false)
	if err != nil {
		return err
	}
	mayLackVersion := func(c fleetfile.Cluster) bool { return c.Nodes != "" || c.Snapshot == "" && !c.IsConnectable() }
	if o.live || !slices.ContainsFunc(clusters.Clusters, mayLackVersion) {
		if err := rejectUnusedFlags(cmd, "where each cluster's own version is used", "kube-version"); err != nil {
			return err
		}
	}
	ctx := cmd.Context()
	options := fleet.ForecastOptions{Live: o.live}
	if o.base != "" {
		if options.Base, err = fleetfile.Read(o.base); err != nil {
			return fmt.Errorf("--base: %s", hint.Cause(err))
		}
	}
	for _, arg := range args { // NEW alone, or OLD and NEW
		options.Old = options.New
		if options.New, err = bundlesource.Open(ctx, o.charts.registry.get(), arg); err != nil {
			return err
		}
	}
	if options.Renderer, err = o.charts.renderer(ctx, nil, slices.Clone(args)...); err != nil {
		return err
	}
	if options.Upstream, err = o.charts.upstream(); err != nil {
		return err
	}
	options.KubeVersion = knownKubeVersion(cmd, view{}, options.Renderer)
	o.printer = o.fixPrinter(cmd, args[len(args)-1])
	if os.Getenv("GOGC") == "" { // little outlives a cluster's turn, so this costs little memory and saves a fifth of the time
		defer debug.SetGCPercent(debug.SetGCPercent(400))
	}
	result, err := forecast(clusters, ctx, options)
	if err != nil {
		return err
	}
	err = o.print(newForecastReport(result, options.New, o.words()))
	if n := result.Totals.NotChecked; n > 0 && (err == nil || errors.Is(err, errFindings)) {
		return fmt.Errorf("%s could not be checked; the report says why", report.Count(n, "cluster"))
	}
	return err
}
