package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/command"
)

// changeFlags are shared by the two commands that change a cluster.
type changeFlags struct {
	clusterFlags
	timeout time.Duration
	yes     bool
	dryRun  choice
}

func (c *changeFlags) bind(cmd *cobra.Command, dryRunUsage string) {
	c.clusterFlags.bind(cmd)
	cmd.Flags().DurationVar(&c.timeout, "timeout", 30*time.Minute, "how long aicr waits without progress; Flux has its own timeouts")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "go ahead without asking")
	c.dryRun.bind(cmd, "dry-run", dryRunUsage, "none", "none", "client", "server")
	cmd.Flag("dry-run").NoOptDefVal = "client"
}

// options has out print the warnings, and ask.
func (c *changeFlags) options(out *output) (command.WriteOptions, error) {
	if c.timeout <= 0 {
		return command.WriteOptions{}, errors.New("--timeout must be positive, like 30m")
	}
	dryRun := c.dryRun.value != "none"
	return command.WriteOptions{Timeout: c.timeout, Confirm: out.confirm(c.yes || dryRun), DryRun: dryRun}, nil
}
