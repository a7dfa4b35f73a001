package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

func TestTheHelmScriptRunsAgainAfterAPatchByHand(t *testing.T) {
	t.Parallel()
	const (
		helm3 = 3
		helm4 = 4
	)
	for _, test := range []struct {
		name          string
		first, second int
	}{{"Helm 4", helm4, helm4}, {"Helm 3", helm3, helm3}, {"Helm 3, then 4", helm3, helm4}} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			programs := map[int]string{helm4: testenv.Tool(t, "helm")}
			if test.first == helm3 {
				programs[helm3] = testenv.External(t, "AICR_HELM3", "the path of Helm 3's helm")
			}
			c := bareCluster(t)
			run := func(version int) {
				path := filepath.Dir(programs[version]) + ":" + os.Getenv("PATH")
				testenv.Run(t, "env", "-u", "HOME", "-u", "KUBECACHEDIR", "WAIT=false", "PATH="+path, "sh", "out/install.sh")
			}
			build(t, "bundle", withAgent)
			testenv.Write(t, "site.yaml", fixture.SiteFile("releaseNames: {gpu-operator: gpu-1700}"))
			aicr(t, "install bundle --deployer helm --export out --site site.yaml")
			run(test.first)
			c.kubectl("patch", "clusterpolicy", "cluster-policy", "--type=merge", "-p",
				`{"spec": {"daemonsets": {"tolerations": [{"key": "by-hand", "operator": "Exists"}]}}}`)

			aicr(t, "install bundle --toleration reserved-by:NoSchedule --export out")
			run(test.second)
			tolerations := c.kubectl("get", "clusterpolicy", "cluster-policy", "-o", "jsonpath={.spec.daemonsets.tolerations}")
			assert.Contains(t, tolerations, "reserved-by")
			assert.NotContains(t, tolerations, "by-hand")
			assert.Contains(t, testenv.Run(t, "helm", "list", "--all-namespaces", "--filter", "^agent$", "-o", "json"), `"revision":"2"`)
			assert.Equal(t, "gpu-1700\n", testenv.Run(t, "helm", "list", "--short", "--namespace", "gpu-operator"))
			assert.NoDirExists(t, testenv.Abs(t, "out/.kube"), "without a home, no cache goes into the folder")
		})
	}
}
