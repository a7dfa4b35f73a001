package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/test/testenv"
)

func TestANullDropsAChartDefaultByEveryRoute(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	c.addNode("system")
	limits := func(want string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			containers := c.get(deploymentKind.In("gpu-operator", "gpu-operator")).Items("spec", "template", "spec", "containers")
			if len(containers) == 0 || string(values.JSON(containers[0].Map("resources", "limits"))) != want {
				return fmt.Errorf("the containers are %v", containers)
			}
			return nil
		})
	}
	const memory = "--set gpu-operator:operator.resources.limits.memory=1Gi"
	aicr(t, "bundle --registry registry.yaml -o a "+memory)
	aicr(t, "bundle --registry registry.yaml -o b "+memory+",operator.resources.limits.cpu=null")
	for _, apply := range []func(dir string){
		func(dir string) { c.kubectl("apply", "-k", dir) },
		func(dir string) { aicr(t, "install "+dir) },
	} {
		apply("a")
		limits(`{"cpu":"500m","memory":"1Gi"}`)
		apply("b")
		limits(`{"memory":"1Gi"}`)
		if c.get(object.ConfigMap.In("flux-system", "aicr-record")) == nil {
			c.kubectl("apply", "-k", "a")
		}
	}
}

func TestLargeValuesNeedAServerSideApply(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	testenv.Write(t, "dashboards.yaml", "dashboard: "+strings.Repeat("x", 300<<10))
	assert.Contains(t, aicr(t, "bundle --values gpu-operator:dashboards.yaml").Stderr, "HelmRelease/gpu-operator is 301 KiB")
	assert.Contains(t, testenv.Read(t, "bundle/README.md"), "kubectl apply --server-side -k")
	_, err := testenv.Try(t, "kubectl", "apply", "-k", "bundle")
	require.ErrorContains(t, err, "Too long")
	c.kubectl("apply", "--server-side", "-k", "bundle")
}
