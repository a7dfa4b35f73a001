package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/mustgather"
	"aicr.example/aicr/internal/cluster/snapshotfile"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
)

// snapshotFlag is --snapshot, for the commands that only read.
type snapshotFlag struct {
	path string
	cmd  *cobra.Command
	// takesFolder says that the command can do with what must-gather.sh saves.
	takesFolder bool
	// caveats say what an answer from such a folder cannot cover.
	caveats []finding.Finding
}

func (s *snapshotFlag) bind(cmd *cobra.Command) {
	s.cmd = cmd
	usage := "read the `FILE` that aicr snapshot saved, in place of the cluster"
	if s.takesFolder {
		usage = "read `FILE|DIR` in place of the cluster: from aicr snapshot, or from NVIDIA's must-gather.sh"
	}
	cmd.Flags().StringVar(&s.path, "snapshot", "", usage)
}

// check refuses the flags that name a cluster or its nodes in another way.
func (s *snapshotFlag) check() error {
	if err := rejectUnusedFlags(s.cmd, "with --snapshot, which has the nodes", "nodes"); err != nil {
		return err
	}
	return rejectUnusedFlags(s.cmd, "with --snapshot, which contacts no cluster", clusterFlagNames...)
}

func (s *snapshotFlag) open() (*kube.Client, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if info, err := os.Stat(s.path); err == nil && info.IsDir() {
		return s.openFolder()
	}
	taken, err := snapshotfile.Read(s.path)
	if errors.Is(err, snapshotfile.ErrOnlyNodes) && s.cmd.Flags().Lookup("nodes") != nil {
		return nil, hint.Errorf("%s %w", s.path, snapshotfile.ErrOnlyNodes).WithHint("give it to --nodes")
	}
	if err != nil {
		return nil, err
	}
	if !s.takesFolder { // status asks only about the nodes that are upgrading
		taken.ForForecast()
	}
	taken.CollectSecrets(redact.From(s.cmd.Context()))
	return taken.Client(s.path), nil
}

func (s *snapshotFlag) openFolder() (*kube.Client, error) {
	if !s.takesFolder {
		return nil, hint.Errorf("--snapshot %s is a folder, and what must-gather.sh saves is enough only for aicr status", s.path).
			WithHint("name a file from: aicr snapshot -o FILE")
	}
	saved, err := mustgather.Read(s.path)
	if err != nil {
		return nil, err
	}
	const format = "%s has only the nodes on which NFD has found a GPU, so one that NFD has not reached was not checked"
	s.caveats = []finding.Finding{finding.Notef(plan.NotChecked, format, s.path)}
	return kube.FromSaved(saved), nil
}
