package cli_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/command/lock"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/pkg/site"
)

const extendedIdentity = "sha256:b94c426d846ad193b0901a84d9ea883bdcd3ec59ea1c9784dfcadd27f1fbd261"

var extendedAgent = componentspec.Chart{
	Repository: "https://charts.example.com", Name: "agent", Version: "1.0.0",
	Lock: componentspec.ChartLock{Digest: "sha256:7b39989d0e8e4373177b241decdb13dc68701d1731e14fa9071bad50b08017fc", Size: 1440},
}

// useExtendedFiles is useFrozenFiles for the samples that use every entry of requires. Never change these samples either.
func useExtendedFiles(t *testing.T) {
	frozen := testenv.Path("testdata", "formats", "v1-extended")
	clitest.Workspace(t, "")
	require.NoError(t, os.CopyFS(".", os.DirFS(frozen)))
}

func assertExtendedSite(t *testing.T, s site.Site, enforced bool) {
	t.Helper()
	assert.Equal(t, "lab", s.Platform)
	assert.Equal(t, enforced, s.Enforce)
	assert.JSONEq(t, `[{"nodes": "pool=v100", "version": "580.173.02", "spec": {"kernelModuleType": "proprietary"}}]`,
		string(values.JSON(s.Drivers)))
	assert.Equal(t, []string{"extra"}, s.Disabled)
	assert.Equal(t, map[string]map[string]string{"agent": {"password": "agent-login/password"}}, s.SecretValues)
	assert.Equal(t, site.Images{Mirror: "mirror.example.com/gpu", PullSecret: "mirror-pull"}, s.Images)
	assert.Contains(t, s.Verify.Key, "vYAQsNGvc6Ish/tQOSDWOVKbiBGk/8XGLk252KOsvHhaOIweAn8ilvur7w==")
	assert.Equal(t, []corev1.Toleration{{Key: "team", Value: "ml", Effect: corev1.TaintEffectNoSchedule}},
		s.TolerationLists["agent"]["node.tolerations"])
	assert.Equal(t, "gpu-stack", s.Flux.RunAs)
}

func TestTheExtendedLockKeepsItsDigests(t *testing.T) {
	useExtendedFiles(t)
	f, err := lock.Read("aicr.lock")
	require.NoError(t, err)
	assert.Len(t, f.Recipes["extended"], 2)
	assert.Contains(t, f.Recipes["extended"], extendedAgent)
}

func TestTheExtendedFleetKeepsItsClustersAndWaves(t *testing.T) {
	useExtendedFiles(t)
	f, err := fleetfile.Read("fleet.yaml")
	require.NoError(t, err)
	assert.Equal(t, []fleetfile.Cluster{
		{
			Name: "east", Labels: map[string]string{"stage": "canary"}, Context: "east", Kubeconfig: "east.kubeconfig",
			Namespace: "gitops", Sites: []string{"site.yaml"}, Nodes: "east-nodes.yaml",
		},
		{Name: "west", Context: "west", Export: "export", Deployer: "flux"},
	}, f.Clusters)
	assert.Equal(t, []fleetfile.Wave{
		{Name: "canary", Select: "stage=canary", Soak: fleetfile.Duration(time.Hour)},
		{Name: "rest", Parallel: 3, MaxFailed: 1},
	}, f.Waves)
}

// The built-in registry may be corrected, so this compares only what the samples themselves say.
func TestTheExtendedRecipeAndArchiveKeepWhatIsNew(t *testing.T) {
	useExtendedFiles(t)
	clitest.Run(t, 0, "bundle --registry registry.yaml --recipe recipe.yaml --dynamic platform --dynamic images --output rebuilt")
	for _, path := range []string{"bundle.tgz", "rebuilt"} {
		b, err := bundle.Open(path)
		require.NoError(t, err, path)
		require.Len(t, b.Components, 3, path)
		components := map[string]bundle.Component{}
		for _, c := range b.Components {
			components[c.Name] = c
		}
		assert.True(t, components["extra"].Optional, path)
		agent := components["agent"]
		assert.False(t, agent.Optional, path)
		assert.Equal(t, extendedAgent, agent.Chart, path)
		assert.Equal(t, map[string]string{"registry": "registry.example.com"}, agent.Images.Paths, path)
		assert.Equal(t, componentspec.SecretObjects, agent.Images.PullSecrets["imagePullSecrets"], path)
		assert.Contains(t, string(values.JSON(b.Catalog)), "/opt/containerd/containerd.sock", path)
	}
	assert.Contains(t, clitest.Run(t, 0, "inspect bundle.tgz").Out, extendedIdentity)
}

func TestTheExtendedRegistryKeepsItsPlatform(t *testing.T) {
	useExtendedFiles(t)
	registry, err := recipe.LoadRegistry("registry.yaml")
	require.NoError(t, err)
	assert.Contains(t, string(values.JSON(registry.OwnPlatforms())), `"nodes":{"label":"example.com/image=lab"}`)
}

func TestTheExtendedSitesKeepEveryField(t *testing.T) {
	useExtendedFiles(t)
	for _, path := range []string{"site.yaml", "export/site.yaml"} {
		s, err := site.Parse(path, []byte(testenv.Read(t, path)))
		require.NoError(t, err, path)
		assertExtendedSite(t, s, true)
	}
}

func TestTheExtendedRecordsKeepTheirSiteAndBundle(t *testing.T) {
	useExtendedFiles(t)
	for path, export := range map[string]record.Export{"record.yaml": {}, "export/aicr-record.yaml": {Deployer: "flux", Folder: "export"}} {
		t.Run(path, func(t *testing.T) {
			r, err := record.Decode(objects(t, path)[0])
			require.NoError(t, err)
			assert.Equal(t, export, r.Export)
			assert.Equal(t, extendedIdentity, r.Bundle.Identity)
			assert.Equal(t, "extended", r.Content.Name)
			assert.Subset(t, r.Requires, []string{
				"flux.runAs", "tolerationLists", "platform", "drivers", "disabled", "secretValues", "images", "verify",
			})
			assertExtendedSite(t, r.Site, r.IsExported()) // the direct install was on a cluster without admission policies
		})
	}
}
