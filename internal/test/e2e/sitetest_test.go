package e2e

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/command/sitetest"
	"aicr.example/aicr/internal/test/simulator"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/site"
)

func TestTheSitesTestRunsOnItsNode(t *testing.T) {
	t.Parallel()
	c := bareCluster(t)
	c.startKubernetes()
	ctx := t.Context()
	for _, name := range []string{"good", "bad", "offline"} {
		c.addNode(name, "team=ml:NoSchedule")
	}
	c.addNode("tainted", "other=x:NoSchedule")
	c.kubectl("cordon", "good")
	c.apply("{apiVersion: v1, kind: Namespace, metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}}")
	c.kubelet.Fail(simulator.Failure{Node: "bad", Log: "token=planted\nCUDA error 802\n"})
	c.kubelet.Fail(simulator.Failure{Node: "offline", Mode: simulator.ImagePull})

	c.kubectl("create", "job", "own", "--image", "cuda-sample")
	job, err := site.ParseTest("job.yaml", []byte(c.kubectl("get", "job", "own", "-o", "yaml", "--show-managed-fields")))
	require.NoError(t, err)
	job.Spec.BackoffLimit = nil
	runner := sitetest.Runner{
		Client: c.api, Site: site.Site{Test: job}, Namespace: "default", Tolerations: []corev1.Toleration{{Key: "team", Value: "ml"}},
	}
	with := func(change func(*sitetest.Runner)) sitetest.Runner {
		other := runner
		other.Site.Test = job.DeepCopy()
		change(&other)
		return other
	}
	await := func(r sitetest.Runner, node, says string) (result sitetest.Result) {
		t.Helper()
		testenv.Eventually(t, func() (err error) {
			result, err = r.Poll(ctx, sitetest.Run{Node: node, DriverPod: "driver-1"})
			require.NoError(t, err)
			if !assert.Contains(new(assert.CollectT), result.Says, says) {
				return fmt.Errorf("%s: %+v", node, result)
			}
			return nil
		})
		return result
	}
	jobs := func() []object.Object { return c.list(object.Ref{APIVersion: "batch/v1", Kind: "Job"}, "") }

	require.NoError(t, runner.DryRun(ctx, "good"))
	assert.ErrorContains(t, with(func(r *sitetest.Runner) { r.Site.Test.Namespace = "gone" }).DryRun(ctx, "good"), `"gone" not found`)
	invalid := with(func(r *sitetest.Runner) { r.Site.Test.Spec.Template.Spec.Containers[0].Name = "Bad" })
	assert.ErrorContains(t, invalid.DryRun(ctx, "good"), "containers[0].name")
	assert.Len(t, jobs(), 1)

	var racing sync.WaitGroup
	for range 4 {
		racing.Go(func() {
			_, err := runner.Poll(ctx, sitetest.Run{Node: "good", DriverPod: "driver-1"})
			assert.NoError(t, err)
		})
	}
	racing.Wait()
	assert.Len(t, jobs(), 2)
	assert.Equal(t, sitetest.Result{Passed: true, Says: "it has passed"}, await(runner, "good", "passed"))
	assert.Equal(t, "good", c.list(object.Pod, "aicr/test")[0].Text("spec", "nodeName"))

	failed := await(runner, "bad", "exited with 1")
	assert.True(t, failed.Failed)
	assert.Equal(t, []string{"token=(hidden)", "CUDA error 802"}, failed.Evidence.Lines)
	assert.True(t, await(runner, "offline", "ImagePullBackOff").Failed)
	waiting := await(runner, "tainted", "cannot be scheduled")
	assert.False(t, waiting.Failed)
	strict := with(func(r *sitetest.Runner) { r.Site.Test.Namespace = "strict" })
	assert.True(t, await(strict, "good", "violates PodSecurity").Failed)

	require.NoError(t, sitetest.Remove(ctx, c.api, strict.Namespaces()))
	assert.Len(t, jobs(), 1, "the user's own stays")
	testenv.Eventually(t, func() error {
		if left := c.list(object.Pod, "aicr/test"); len(left) > 0 {
			return fmt.Errorf("%d pods are left", len(left))
		}
		return nil
	})
}
