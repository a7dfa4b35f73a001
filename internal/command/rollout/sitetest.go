package rollout

import (
	"context"

	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/command/sitetest"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/guard"
)

// runner is for the site's test, if stack has one. namespace is the operator's.
func (g *Guard) runner(namespace string, stack *desired.Stack) sitetest.Runner {
	runner := sitetest.Runner{Client: g.cluster.Client, Namespace: namespace}
	if stack != nil {
		runner.Site = stack.Site
	}
	return runner
}

// runTests starts the test on each canary that has none, and says how each stands.
func (g *Guard) runTests(ctx context.Context, runner sitetest.Runner, canaries []guard.Node) (map[string]guard.Test, error) {
	g.hasJobs = true
	g.hasTested = true
	tests := map[string]guard.Test{}
	for _, n := range canaries {
		runner.Tolerations = n.Tolerations
		result, err := runner.Poll(ctx, sitetest.Run{Node: n.Name, DriverPod: n.Pod})
		if err != nil {
			return nil, err
		}
		tests[n.Name] = guard.Test{Passed: result.Passed, Failed: result.Failed, Says: result.Says, Evidence: result.Evidence}
	}
	return tests, nil
}

// removeTests removes this run's Jobs, and those that a killed one has left.
func (g *Guard) removeTests(ctx context.Context, runner sitetest.Runner) error {
	if !g.hasJobs {
		return nil
	}
	err := sitetest.Remove(ctx, g.cluster.Client, runner.Namespaces())
	if !g.hasTested && kube.IsForbidden(err) { // a run that tests nothing needs no permission for Jobs
		err = nil
	}
	g.hasJobs = err != nil
	return err
}
