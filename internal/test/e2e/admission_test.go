package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// Talos enforces the baseline level by default, and GKE allows a critical priority class only under a quota.
const strictAdmission = `apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: PodSecurity
    configuration: {apiVersion: pod-security.admission.config.k8s.io/v1, kind: PodSecurityConfiguration, defaults: {enforce: baseline}}
  - name: ResourceQuota
    configuration:
      apiVersion: apiserver.config.k8s.io/v1
      kind: ResourceQuotaConfiguration
      limitedResources:
        - resource: pods
          matchScopes: [{scopeName: PriorityClass, operator: In, values: [system-node-critical]}]
`

func TestAStrictCluster(t *testing.T) {
	t.Parallel()
	c := liveCluster(t, "--admission-control-config-file", testenv.Write(t, filepath.Join(t.TempDir(), "admission.yaml"), strictAdmission))
	c.startSimulatedOperator()
	c.addNode("fresh", "gpu")
	c.addNode("cpu")
	build(t, "bundle", withAgent)

	aicr(t, "install --wait --node-selector nvidia.com/gpu.present=true")
	c.runsOn([]string{"nfd-worker"}, "cpu", "fresh")
	c.runsOn(append([]string{"agent-node"}, operands...), "fresh")
	testenv.Eventually(t, func() error {
		if r := clitest.Exec(t, "status"); r.Status != 0 {
			return fmt.Errorf("%s", r)
		}
		return nil
	})

	// The agent's registry entry asks for no quota, so its critical pods are refused.
	build(t, "critical", withAgent, "--set", "agent:controller.priorityClassName=system-node-critical",
		"--set", "skyhook-operator:controllerManager.selectors.pool=infra")
	c.addNode("infra", "pool=infra", "pool=infra:NoSchedule")
	aicr(t, "install critical --system-toleration pool:NoSchedule")
	testenv.Eventually(t, func() error {
		r := clitest.Exec(t, "status")
		if !regexp.MustCompile(`agent-controller\S+: FailedCreate: .*insufficient quota`).MatchString(r.Out) {
			return fmt.Errorf("%s", r)
		}
		return nil
	})
	aicr(t, "install critical --system-toleration pool:NoSchedule-")
	testenv.Eventually(t, func() error {
		if r := clitest.Exec(t, "status"); !strings.Contains(r.Out, "is Pending: it does not tolerate pool=infra:NoSchedule") {
			return fmt.Errorf("%s", r)
		}
		return nil
	})
	require.NoError(t, c.api.Patch(t.Context(), c.release("agent").Ref(), values.Map{"spec": values.Map{"suspend": true}}))
	exits(t, 2, words("install critical --wait --timeout 2s"), "insufficient quota", "does not tolerate pool=infra:NoSchedule")

	c.kubectl("label", "namespace", "gpu-operator", "--overwrite", flux.PodSecurityLabel+"=restricted")
	for _, command := range []string{"install critical", "status", "check critical"} {
		exits(t, 1, words(command), "enforces the Pod Security level restricted")
	}
	assert.Equal(t, "restricted", c.get(object.Namespace.In("", "gpu-operator")).Label(flux.PodSecurityLabel))
}
