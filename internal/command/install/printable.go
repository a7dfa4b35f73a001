package install

import (
	"context"
	"errors"

	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/render/scan"
)

// CheckPrintable is for a run that only prints the objects, which someone may then apply. It refuses what an install would,
// as far as that takes no look at the nodes.
func CheckPrintable(ctx context.Context, st *desired.Stack, recorded record.Record, upstream *command.Upstream) ([]finding.Finding, error) {
	if err := sitecheck.RefuseInClear(st, deployer.Direct, recorded.Site); err != nil {
		return nil, err
	}
	before := change.Baseline{Unknown: errors.New("there is no record")}
	if recorded.Exists() {
		before = change.Before(change.Sources{Record: recorded}, st)
	}
	judgement, err := command.Target{Upstream: upstream}.Judge(ctx, change.Input{Before: before, After: st})
	if err != nil {
		return nil, err
	}
	if refusal, ofValues := errors.AsType[*finding.ExplainedError](judgement.Refusal); ofValues {
		return nil, refusal
	}
	var deployed []componentspec.Chart
	if before.Stack != nil {
		deployed = scan.Charts(before.Stack)
	}
	return upstream.VerifyCharts(ctx, st, deployer.Direct, deployed)
}
