package export

import (
	"path/filepath"
	"slices"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
)

// askForGuard puts the steps that guard a driver upgrade around the others. With Hold, the caller sees to that.
func (e *export) askForGuard(drivers *change.Drivers) {
	restarts := slices.ContainsFunc(e.findings, finding.OfKind(change.RestartsDriver, change.EvictsWorkloads))
	if drivers != nil {
		restarts = len(drivers.ToHold) > 0
	}
	if e.Hold != nil || !restarts {
		return
	}
	flags := e.clusterFlags()
	if tool := e.state.tool(); tool.RunsInCluster() && e.state.Namespace != tool.Namespace {
		flags = append(flags, "-n", e.state.Namespace)
	}
	rollout := func(verb string) string {
		return report.Command(append([]string{"aicr", "rollout", verb}, flags...)...)
	}
	e.next = slices.Insert(e.next, 0, "before this reaches the cluster, hold its drivers: "+rollout("pause"))
	e.next = append(e.next, "once the cluster has it, upgrade them, canaries first: "+rollout("resume"))
}

// clusterFlags pick the cluster in a command that is left to the user.
func (e *export) clusterFlags() (flags []string) {
	if e.Kubeconfig != "" {
		flags = append(flags, "--kubeconfig", e.Kubeconfig)
	}
	if e.Context != "" {
		flags = append(flags, "--context", e.Context)
	}
	return flags
}

// FolderOf returns the record in dir, if that is the folder from which a cluster's record has come.
// Outside a Git checkout a folder has no name of its own, so any export counts.
func FolderOf(recorded record.Record, dir string) (exported record.Record, found bool) {
	exported = readRecord(filepath.Join(dir, recordFile))
	_, inRepository := pathInRepository(dir)
	return exported, exported.IsExported() && (exported.Export.Folder == recorded.Export.Folder || !inRepository)
}
