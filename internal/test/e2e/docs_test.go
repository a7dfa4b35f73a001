package e2e

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/NVIDIA/k8s-operator-libs/pkg/upgrade"
	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/testenv"
)

func TestEveryCommandInTheDocs(t *testing.T) {
	t.Parallel()
	c := quietCluster(t, withPolicies...)
	c.startKubernetes()
	c.every((&simulatedFlux{cluster: c, applied: map[types.UID]string{}, fixturesOnly: true}).reconcile)
	c.startSimulatedOperator()
	c.every(c.uncordonAbandoned)
	c.addNode("k8s-gpu", labelled...)
	c.addNode("k8s-cluster", append(labelled, "legacy-gpu=true")...)
	c.kubectl("create", "namespace", "monitoring")
	c.apply(string(values.JSON(daemonSet("monitoring", "gpu-health", nil))))
	c.kubectl("config", "set-context", "east", "--cluster=test", "--user=test")
	registry := testenv.StartRegistry(t, true)
	for name, value := range map[string]string{
		"AICR_CHART_DIR": filepath.Join(shared, "charts"), "AICR_OFFLINE": "true", "COSIGN_PASSWORD": "",
		"TUF_MIRROR": "file://" + t.TempDir(), "TUF_ROOT": t.TempDir(),
	} {
		testenv.Setenv(t, name, value)
	}
	aicr(t, "bundle")
	for _, image := range append(words(aicr(t, "inspect --images").Out), "nvcr.io/nvidia/driver:580.1.0-ubuntu24.04") {
		testenv.PushImage(t, registry.Host+"/"+image, "amd64")
	}
	outside := registry.ServeAs(t, "registry.example.com", "nvcr.io")
	for _, path := range testenv.Pages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			testenv.Chdir(t, t.TempDir())
			page := testenv.Read(t, path)
			script, shown := scriptOf(t, strings.ReplaceAll(page, "registry.example.com", registry.Host+"/"+strings.ToLower(filepath.Base(path))))
			if filepath.Base(path) == "commands.md" { // its examples take these files for granted, and may report findings
				testenv.Write(t, "registry.yaml", strings.Split(testenv.Read(t, testenv.Path("testdata", "registry.yaml")), "  - name: tuning")[0])
				testenv.Write(t, "site.yaml", "apiVersion: aicr/v1\nkind: Site\n")
				testenv.Write(t, "fleet.yaml", "{apiVersion: aicr/v1, kind: Fleet, waves: [{name: canary}], "+
					"clusters: [{name: a, context: east, snapshot: a.json}]}")
				script = strings.NewReplacer(
					"aicr check\n", "aicr install ./bundle --yes --wait\naicr check\n", // the commands after it need a release
					"aicr fleet check ./bundle\n", "aicr install ./bundle --yes --wait\naicr fleet snapshot\naicr fleet check ./bundle\n",
					"aicr init --context east\n", "(mkdir new && cd new && aicr init --context east)\n",
				).Replace(script)
				script = "aicr() { command aicr \"$@\" || [ $? = 1 ]; }\naicr bundle -o old.tgz\nkubectl get nodes -o yaml > nodes.yaml\n" + script
			}
			_, err := testenv.Try(t, "env", append(outside, "sh", "-x", testenv.Write(t, filepath.Join(t.TempDir(), "page.sh"), script))...)
			if err != nil { // the command that failed is at the end of the trace
				t.Errorf("the page's script failed:\n%s", err.Error()[max(0, len(err.Error())-4000):])
			} else {
				for _, output := range shown {
					output.verify(t)
				}
			}
			if c.get(object.ConfigMap.In("flux-system", "aicr-record")) != nil {
				aicr(t, "uninstall --yes")
			}
			c.kubectl("delete", "node", "k8s-cluster") // the page may have labelled it
			c.addNode("k8s-cluster", append(labelled, "legacy-gpu=true")...)
		})
	}
}

// uncordonAbandoned frees the nodes that an uninstall in the middle of a driver upgrade leaves cordoned. That can be all of them:
// NVIDIA's state machine overlooks a node whose new driver pod is not scheduled yet, and begins with the next.
func (c *cluster) uncordonAbandoned(ctx context.Context) {
	nodes, _ := c.api.List(ctx, object.Node, kube.Filter{}) // the next round tries again
	for _, node := range nodes {
		state := node.Text("metadata", "labels", gpuoperator.UpgradeStateLabel)
		if node.Map("spec")["unschedulable"] == true && (state == "" || state == upgrade.UpgradeStateDone) {
			_ = c.api.Patch(ctx, node.Ref(), values.Map{"spec": values.Map{"unschedulable": nil}})
		}
	}
}

func TestTheReleaseArchive(t *testing.T) {
	t.Parallel()
	archive := testenv.External(t, "AICR_RELEASE_ARCHIVE", "the Linux archive that make release built")
	c := quietCluster(t)
	testenv.Run(t, "tar", "xzf", archive, "aicr")
	testenv.Run(t, testenv.Abs(t, "aicr"), "bundle", "--dynamic", "gpu-operator:daemonsets.tolerations")
	testenv.Run(t, testenv.Abs(t, "aicr"), "install", "--toleration", "reserved-by:NoSchedule")
	assert.Contains(t, c.siteValues("gpu-operator"), "key: reserved-by")
}
