package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/rollout"
)

func newRollout(u *terminal.UI) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Pause a driver upgrade, resume it under guard, or undo it",
	}
	cmd.AddCommand(newRolloutPause(u), newRolloutResume(u), newRolloutUndo(u))
	return cmd
}

const idleTimeoutUsage = "how long aicr waits without progress"

func checkTimeout(timeout time.Duration) error {
	if timeout <= 0 {
		return errors.New("--timeout must be positive, like 30m")
	}
	return nil
}

// rolloutOptions are those of pause and resume.
type rolloutOptions struct {
	output
	cluster  clusterFlags
	selector string
}

func (o *rolloutOptions) bind(cmd *cobra.Command, u *terminal.UI) {
	o.acts = true
	cmd.Flags().StringVarP(&o.selector, "selector", "l", "", "only the nodes that `SELECTOR` matches, like pool=a100")
	o.cluster.bind(cmd)
	o.output.bind(cmd, u)
}

// run gives act the cluster, and the selector or nil.
func (o *rolloutOptions) run(act func(command.Cluster, labels.Selector) (*rollout.Report, error)) (err error) {
	var selector labels.Selector
	if o.selector != "" {
		if selector, err = labels.Parse(o.selector); err != nil {
			return fmt.Errorf("-l %q is not a label selector: %w", o.selector, err)
		}
	}
	cluster, err := o.cluster.open(&o.output)
	if err != nil {
		return err
	}
	result, err := act(cluster, selector)
	if err != nil {
		return o.explain(err)
	}
	return o.print(result)
}

func newRolloutPause(u *terminal.UI) *cobra.Command {
	var o rolloutOptions
	cmd := &cobra.Command{
		Use:   "pause",
		Short: "Keep the driver upgrade from starting on any further node",
		Long: `A node whose upgrade has begun goes on to its end. The others are held until aicr rollout resume, also against a later change.
It works on any cluster with the GPU Operator. Under Git, run it before a change of the driver is merged.`,
		Example: `  aicr rollout pause
  aicr rollout pause -l legacy-gpu!=true`,
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return o.run(func(cluster command.Cluster, selector labels.Selector) (*rollout.Report, error) {
				return rollout.Pause(cmd.Context(), cluster, selector)
			})
		},
	}
	o.bind(cmd, u)
	return cmd
}

func newRolloutResume(u *terminal.UI) *cobra.Command {
	var o rolloutOptions
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "resume",
		Short: "Lift a pause, and guard the driver upgrade to its end",
		Long: `It upgrades one canary of each kind of node, proves those, and then releases the rest. A node that has failed is tried once more.
It works on any cluster with the GPU Operator. It exits 1 at the first node that fails, or if nodes are left that cannot be upgraded.`,
		Example: `  aicr rollout resume
  aicr rollout resume -l legacy-gpu!=true --timeout 1h`,
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkTimeout(timeout); err != nil {
				return err
			}
			return o.run(func(cluster command.Cluster, selector labels.Selector) (*rollout.Report, error) {
				return rollout.Resume(cmd.Context(), cluster, rollout.Options{Selector: selector, Timeout: timeout})
			})
		},
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 30*time.Minute, idleTimeoutUsage)
	o.bind(cmd, u)
	return cmd
}
