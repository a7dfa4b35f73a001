package export_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// forArgo exports the default recipe with the given entries of its components list.
func forArgo(t *testing.T, components string) *export.Report {
	return mustRun(t, export.Request{Bundle: local(fixture.Bundle(t, components, fixture.Open())), Deployer: "argocd"}, "")
}

func exportedApplication(t *testing.T, component string) (application object.Object, spec argo.Spec) {
	objects, err := object.Read(yamlfile.Reader{Name: component}, []byte(testenv.Read(t, "out/"+component+"/application.yaml")))
	require.NoError(t, err)
	require.NoError(t, values.To(objects[0]["spec"], &spec))
	return objects[0], spec
}

func TestNFDsPruneHookIsSwitchedOffOrNamed(t *testing.T) {
	off := []argo.Parameter{{Name: "node-feature-discovery.postDeleteCleanup", Value: "false"}}
	for fields, want := range map[string]struct {
		parameters []argo.Parameter
		warns      bool
	}{
		"version: v26.7.0":                {parameters: off},
		"version: v25.10.0-rc.1":          {parameters: off},
		"version: v24.9.0":                {warns: true},
		"values: {nfd: {enabled: false}}": {},
		"values: {node-feature-discovery: {postDeleteCleanup: true}}": {warns: true},
	} {
		t.Run(fields, func(t *testing.T) {
			t.Chdir(t.TempDir())
			result := forArgo(t, "{name: gpu-operator, "+fields+"}")
			application, spec := exportedApplication(t, "gpu-operator")
			assert.Equal(t, "Prune=false,Delete=false", application.Annotation(argo.SyncOptionsAnnotation))
			assert.NotContains(t, spec.SyncPolicy.SyncOptions, "ServerSideApply=true", "it would stop an upgrade")
			assert.Equal(t, want.parameters, spec.Source.Helm.Parameters)
			assert.Equal(t, want.warns, has(result, export.DeleteHook))
			assert.Equal(t, want.warns, strings.Contains(testenv.Read(t, "out/gpu-operator/application.yaml"), "removes NFD's labels"))
		})
	}
}

func TestOnlyAGeneratedPasswordIsIgnored(t *testing.T) {
	for grafana, generated := range map[string]bool{
		"{}": true, "{adminPassword: ''}": true,
		"{admin: {existingSecret: mine}}": false, "{adminPassword: $MINE}": false, "{enabled: false}": false,
	} {
		t.Run(grafana, func(t *testing.T) {
			t.Chdir(t.TempDir())
			forArgo(t, "{name: kube-prometheus-stack, values: {grafana: "+grafana+"}}")
			_, spec := exportedApplication(t, "kube-prometheus-stack")
			if generated {
				assert.Contains(t, spec.IgnoreDifferences, argo.IgnoredField{Kind: "Secret", JSONPointers: []string{"/data/admin-password"}}, grafana)
				assert.Contains(t, spec.SyncPolicy.SyncOptions, "RespectIgnoreDifferences=true")
			} else {
				assert.Empty(t, spec.IgnoreDifferences, grafana)
			}
		})
	}
}

func TestAFieldThatCannotStayIsNotCompared(t *testing.T) {
	const both = "{name: gpu-operator}, {name: dra-driver-nvidia-gpu}"
	crds := []string{"computedomains.resource.nvidia.com", "computedomaincliques.resource.nvidia.com"}
	for _, test := range []struct {
		name, components, component string
		uncompared                  []string
		isWritten                   bool
	}{
		{"the operator alone upgrades its CRDs", "{name: gpu-operator}", "gpu-operator", crds, true},
		{"it leaves the DRA driver's schema", both, "gpu-operator", crds, false},
		{"the DRA driver writes its DeviceClass", both, "dra-driver-nvidia-gpu", []string{"gpu.nvidia.com"}, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			forArgo(t, test.components)
			_, spec := exportedApplication(t, test.component)
			var names []string
			for _, field := range spec.IgnoreDifferences {
				names = append(names, field.Name)
			}
			assert.Equal(t, test.uncompared, names)
			assert.Equal(t, test.isWritten, !slices.Contains(spec.SyncPolicy.SyncOptions, "RespectIgnoreDifferences=true"))
		})
	}
}

func TestASyncIsRetriedWhileACRDIsLate(t *testing.T) {
	t.Chdir(t.TempDir())
	result := forArgo(t, withManifests)
	_, spec := exportedApplication(t, "agent")
	assert.Greater(t, spec.SyncPolicy.Retry.Limit, 5, "Argo CD's default")
	assert.Contains(t, strings.Join(result.Next, "\n"), "syncPolicy.retry: {limit: -1, refresh: true}")
	assert.Contains(t, testenv.Read(t, "out/agent/application.yaml"), "# aicr does not know whether this chart")
}

func TestAnExportAsksBeforeArgoCDPrunesAnUnprotectedApplication(t *testing.T) {
	t.Chdir(t.TempDir())
	forArgo(t, fixture.Agent)
	const file = "out/agent/application.yaml"
	testenv.Write(t, file, strings.ReplaceAll(testenv.Read(t, file), "Prune=false,Delete=false", ""))
	assert.Equal(t, []string{"uninstalls agent?"}, removals(forArgo(t, "")))
}
