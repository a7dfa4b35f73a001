package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/testenv"
)

// writeClientChart writes a chart of one DaemonSet, whose nodeSelector is a value.
func writeClientChart(t *testing.T, version int, pool string) {
	testenv.Write(t, "client/Chart.yaml", fmt.Sprintf("{apiVersion: v2, name: client, version: 1.0.%d}", version))
	testenv.Write(t, "client/templates/daemonset.yaml",
		string(yamlfile.Marshal(daemonSet("default", "client", values.Map{"nodeSelector": values.Map{"pool": pool}}))))
}

// checkOwnerCanUpgrade has the owner change the selector after each of aicr's patches, made by install and by label.
func (c *cluster) checkOwnerCanUpgrade(t *testing.T, upgrade func(version int)) {
	ref := object.DaemonSet.In("default", "client")
	c.addNode("gpu-1", labelled...)
	build(t, "bundle", "")
	version := 0
	ownerUpgrades := func() {
		version++
		writeClientChart(t, version, fmt.Sprint("pool-", version))
		upgrade(version)
		require.Equal(t, fmt.Sprint("pool-", version), c.selectorOf(ref)["pool"])
	}
	ownerUpgrades()
	for _, patch := range []func(flag string){
		func(flag string) { aicr(t, "install --yes --gpu-client "+flag) },
		func(flag string) {
			aicr(t, "install --export out --deployer helm --yes --gpu-client "+flag)
			aicr(t, "label out --yes")
		},
	} {
		patch("ds/default/client")
		require.Contains(t, c.selectorOf(ref), gpuoperator.ClientLabel)
		ownerUpgrades()
		patch("ds/default/client")
		require.Contains(t, c.selectorOf(ref), gpuoperator.ClientLabel, "a rerun brings back what the owner's upgrade removed")
		patch("ds/default/client-")
		require.NotContains(t, c.selectorOf(ref), gpuoperator.ClientLabel)
		ownerUpgrades()
	}
}

func TestTheOwnerOfAGPUClientCanAlwaysUpgrade(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	const helmUpgrade = "upgrade --install client ./client --namespace default"
	for _, owner := range []struct {
		name, command string
		// variable, for a program that the machine may lack, points at it.
		variable string
	}{
		{name: "Helm 4", command: "helm " + helmUpgrade},
		{name: "Helm 3", command: "helm " + helmUpgrade, variable: "AICR_HELM3"},
		{name: "kubectl", command: "kubectl apply -f client/templates"},
		{name: "kubectl server-side", command: "kubectl apply --server-side -f client/templates"},
	} {
		c.subtest(owner.name, func(t *testing.T, c *cluster) {
			line := words(owner.command)
			if owner.variable != "" {
				line[0] = testenv.External(t, owner.variable, "the path of "+owner.name+"'s "+line[0])
			}
			c.deleteAll("default", object.DaemonSet, object.Ref{APIVersion: "v1", Kind: "Secret"})
			c.checkOwnerCanUpgrade(t, func(int) { testenv.Run(t, line[0], line[1:]...) })
		})
	}
}

func TestFluxCanAlwaysUpgradeAGPUClient(t *testing.T) {
	t.Parallel()
	testenv.External(t, "AICR_FLUX_DIR", "Flux's controllers")
	c := liveCluster(t)
	dir := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	c.checkOwnerCanUpgrade(t, func(version int) {
		testenv.Run(t, "helm", "package", "client", "--destination", filepath.Join(dir, fmt.Sprint(version)))
		testenv.Run(t, "helm", "repo", "index", filepath.Join(dir, fmt.Sprint(version)))
		c.apply(fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: client-%d, namespace: default},
  spec: {url: "%s/%[1]d"}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: client, namespace: default}, spec: {interval: 1h,
  install: {disableWait: true}, upgrade: {disableWait: true},
  chart: {spec: {chart: client, version: 1.0.%[1]d, sourceRef: {kind: HelmRepository, name: client-%[1]d}}}}}`, version, server.URL))
		testenv.Eventually(t, func() error {
			release := c.get(flux.HelmRelease.In("default", "client"))
			state, reason := flux.StateOf(release)
			if state != flux.Ready || release.Text("status", "lastAttemptedRevision") != fmt.Sprint("1.0.", version) {
				return errors.New(reason)
			}
			return nil
		})
	})
}

func TestAHandPatchThatKeepsTheDriversRunningIsNotRemovedUnasked(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	c.addNode("gpu-1", append(labelled, "team=x:NoSchedule")...)
	build(t, "bundle", "")
	aicr(t, "install")
	c.kubectl("patch", "helmrelease", "gpu-operator", "-n", "flux-system", "--type=merge",
		"-p", `{"spec":{"values":{"daemonsets":{"tolerations":[{"key":"team","operator":"Exists"}]}}}}`)
	const keep = "--toleration team=x:NoSchedule"
	c.refuses("install", "a toleration that kubectl-patch added", keep)
	aicr(t, "install "+keep)
	assert.Contains(t, c.siteValues("gpu-operator"), "team")
}

func TestImpersonation(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	build(t, "bundle", "")
	c.refuses("install --as visitor", `User "visitor" cannot`)
	c.kubectl("create", "clusterrolebinding", "gpu-admins", "--clusterrole", "cluster-admin", "--group", "gpu-admins")
	aicr(t, "install --as visitor --as-group gpu-admins")
	c.kubectl("delete", "helmrelease", "gpu-operator", "-n", "flux-system")
	exits(t, 1, words("status --as visitor --as-group gpu-admins"), "fix: aicr install --as visitor --as-group gpu-admins")
}
