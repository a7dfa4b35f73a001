package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
)

func TestGPUClientsAndDeploySelectors(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	c.subtest("a running component gets the client label once every GPU node has it", func(t *testing.T, c *cluster) {
		c.addNode("gpu-1", labelled...)
		build(t, "bundle", withAgent)
		c.addNode("new", "gpu", gpuoperator.PresentLabel+"=true")
		aicr(t, "install")
		assert.Contains(t, aicr(t, "install --gpu-client agent").Stderr, "the selector of agent is left for a later run")
		assert.NotContains(t, c.siteValues("agent"), gpuoperator.ClientLabel)
		c.kubectl("label", "node", "new", gpuoperator.ClientLabel+"=true")
		aicr(t, "install --deploy-selector agent=driver")
		assert.Regexp(t, `(?s)gpu.deploy.client: "true".*gpu.deploy.driver: "true"`, c.siteValues("agent"))
	})
	c.subtest("a selector that matches no node waits", func(t *testing.T, c *cluster) {
		c.addNode("gpu-1", labelled...)
		build(t, "bundle", withAgent)
		aicr(t, "install --deploy-selector agent=driver")
		assert.Contains(t, aicr(t, "install --deploy-selector agent=mig-manager").Stderr, "left for a later run")
		assert.Contains(t, c.siteValues("agent"), "gpu.deploy.driver", "it keeps the selector that it had")
	})
	c.subtest("a node that joins takes no selector away", func(t *testing.T, c *cluster) {
		c.addNode("gpu-1", labelled...)
		build(t, "bundle", withAgent)
		aicr(t, "install --gpu-client agent --deploy-selector agent=driver")
		c.addNode("joining", "gpu", gpuoperator.PresentLabel+"=true")
		c.writesNothing("install")
	})
	c.subtest("a workload that cannot be patched is refused", func(t *testing.T, c *cluster) {
		c.addNode("gpu-1", labelled...)
		build(t, "bundle", withAgent)
		c.kubectl("create", "job", "started", "--image", "registry.example.com/job")
		c.refuses("install --gpu-client job/default/started", "cannot change once it has started")
		c.refuses("install --gpu-client daemonset/default/absent", "no such workload")
	})
	c.subtest("each kind of workload gets the label", func(t *testing.T, c *cluster) {
		c.addNode("gpu-1", labelled...)
		build(t, "bundle", withAgent)
		aicr(t, "install")
		c.kubectl("create", "deployment", "server", "--image", "registry.example.com/server")
		c.kubectl("annotate", "deployment", "server", "meta.helm.sh/release-name=models")
		c.kubectl("create", "cronjob", "nightly", "--image", "registry.example.com/job", "--schedule", "@daily")
		c.apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: held, namespace: default},
spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: main, image: registry.example.com/job}]}}}}`)
		r := aicr(t, "install --gpu-client deployment/default/server --gpu-client cronjob/default/nightly --gpu-client job/default/held")
		assert.Contains(t, r.Stderr, "running ones still hold the GPU")
		assert.Contains(t, r.Stderr, "belongs to the Helm release models, which may undo the patch")
		for _, name := range []string{"deployment/default/server", "cronjob/default/nightly", "job/default/held"} {
			ref, err := gpuoperator.ParseWorkload(name)
			require.NoError(t, err)
			assert.Equal(t, values.Map{gpuoperator.ClientLabel: "true"}, c.selectorOf(ref))
		}
	})
}
