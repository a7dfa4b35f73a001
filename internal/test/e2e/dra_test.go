package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/test/testenv"
)

func exportDRA(t *testing.T) {
	t.Helper()
	aicr(t, "bundle --recipe dra")
	aicr(t, "install --set kube-prometheus-stack:inferenceLabel=example.com/servingRole=llm --deployer helm --export out")
}

func TestTheMemoryAlert(t *testing.T) {
	t.Parallel()
	workspace(t)
	exportDRA(t)
	assert.Contains(t, testenv.Read(t, "out/kube-prometheus-stack/values.yaml"), "pods=[example.com/servingRole]")
	rules, err := object.Read(yamlfile.Reader{}, []byte(testenv.Read(t, "out/kube-prometheus-stack/manifests.yaml")))
	require.NoError(t, err)
	testenv.Write(t, "rules.yaml", string(yamlfile.Marshal(rules[0]["spec"])))
	testenv.Write(t, "test.yaml", testenv.Read(t, testenv.Path("testdata", "gpu-memory-alert.test.yaml")))
	testenv.Run(t, "promtool", "test", "rules", "test.yaml")
}

func TestTheExporterMayReadDRAObjects(t *testing.T) {
	t.Parallel()
	c := bareCluster(t)
	exportDRA(t)
	// kubectl auth can-i sends a SubjectAccessReview as that account.
	allowed := func(verb, resource string) bool {
		out, _ := testenv.Try(t, "kubectl", "auth", "can-i", verb, resource, "--all-namespaces",
			"--as", "system:serviceaccount:gpu-operator:nvidia-dcgm-exporter")
		return strings.HasPrefix(out, "yes")
	}
	require.False(t, allowed("list", "resourceslices.resource.k8s.io"))
	c.kubectl("apply", "-f", "out/gpu-operator/manifests.yaml")
	for _, resource := range []string{"deviceclasses.resource.k8s.io", "resourceclaims.resource.k8s.io",
		"resourceclaimtemplates.resource.k8s.io", "resourceslices.resource.k8s.io", "pods"} {
		t.Run(resource, func(t *testing.T) {
			for _, verb := range []string{"get", "list", "watch"} {
				assert.True(t, allowed(verb, resource), verb)
			}
			assert.False(t, allowed("delete", resource))
		})
	}
}
