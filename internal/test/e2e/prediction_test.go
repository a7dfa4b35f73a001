package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/command/check"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

var siteTaints = []string{"team=x:NoSchedule", "team=y:NoSchedule", "spot:NoSchedule", "drain:NoExecute"}

func (d dice) site(t testing.TB) (s site.Site) {
	for _, text := range []string{pick(d, "team:NoSchedule", "team=x:NoSchedule"), "spot:NoSchedule", "drain:NoExecute"} {
		if d.IntN(3) > 0 {
			tolerations, err := scheduling.ParseTolerations(text)
			require.NoError(t, err)
			s.Accelerated.Tolerations = append(s.Accelerated.Tolerations, tolerations...)
		}
	}
	s.ExcludeNodes = pick(d, nil, []string{"pool=a"}, []string{"pool=c"})
	if d.IntN(2) == 0 {
		operand := pick(d, "driver", "device-plugin", "dcgm-exporter")
		s.DeployLabels = []site.DeployLabel{{Nodes: "pool=b", Labels: map[string]bool{operand: false}}}
	}
	return s
}

func (d dice) cloudNode(t testing.TB, name string) object.Object {
	const kind = "node.kubernetes.io/instance-type="
	traits := []string{"pool=" + pick(d, "a", "b", "b", "c"), kind + "m6i.large"}
	if d.IntN(5) > 0 {
		traits[1] = kind + pick(d, "p5.48xlarge", "g5.xlarge")
		traits = append(traits, "gpu")
	}
	taint := pick(d, slices.Concat(siteTaints, []string{
		"", "", "nvidia.com/gpu=present:NoSchedule", gate, "karpenter.sh/unregistered:NoExecute",
		"node-role.kubernetes.io/control-plane:NoSchedule",
	})...)
	return nodeObject(t, name, append(traits, words(taint)...)...)
}

// predictedPods returns the nodes that check expects each DaemonSet on.
func predictedPods(report check.Report) map[string][]string {
	predicted := map[string][]string{}
	for _, w := range report.Workloads {
		name, isDaemonSet := strings.CutPrefix(w.Name, "DaemonSet/")
		for i, cell := range w.Cells {
			if isDaemonSet && cell.State == placement.Lands {
				predicted[name] = slices.Sorted(slices.Values(append(predicted[name], report.Groups[i].Nodes...)))
			}
		}
	}
	return predicted
}

// settledPods returns the nodes that each DaemonSet has a pod on, or an error while its controller still has work.
func (c *cluster) settledPods() (map[string][]string, error) {
	placed := c.placed(c.t.Context())
	actual := map[string][]string{}
	for _, ds := range c.list(object.DaemonSet, "") {
		nodes := placed[ds.Name()]
		if !flux.Observed(ds) || ds.Int("status", "desiredNumberScheduled") != int64(len(nodes)) {
			return nil, fmt.Errorf("%s has not settled on %v: %v", ds.Name(), nodes, ds["status"])
		}
		if len(nodes) > 0 {
			actual[ds.Name()] = nodes
		}
	}
	return actual, nil
}

func aboutTaints(texts []string) (found []string) {
	for _, text := range texts {
		if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "the taint") {
			found = append(found, first)
		}
	}
	return found
}

// Each round has a new site and new nodes. check sees them saved and without any label of NFD's or the operator's.
func TestThePodsThatAppearAreThoseThatCheckPredicted(t *testing.T) {
	t.Parallel()
	const (
		rounds    = 50
		nodeCount = 5
	)
	c := liveCluster(t)
	installed := c.startOperator()
	system := nodeObject(t, "system", "node.kubernetes.io/instance-type=m6i.large")
	c.create([]object.Object{system})
	build(t, "bundle", "")
	aicr(t, "install")
	installed()
	d := dice{rand.New(rand.NewPCG(13, 2026))}
	pods := 0
	findings := 0
	for round := range rounds {
		testenv.Write(t, "site.yaml", string(d.site(t).Marshal()))
		var nodes []object.Object
		for i := range nodeCount {
			nodes = append(nodes, d.cloudNode(t, fmt.Sprintf("node-%d-%d", round, i)))
		}
		testenv.Write(t, "nodes.json", string(values.JSON(values.Map{"kind": "List", "items": append(nodes, system)})))
		run := func(line string) clitest.Result { return clitest.Exec(t, words(line+" --format json")...) }
		predicted := predictedPods(clitest.JSON[check.Report](t, run("check bundle --site site.yaml --nodes nodes.json")))

		aicr(t, "install --site site.yaml --yes")
		testenv.Eventually(t, func() error {
			if state, reason := flux.StateOf(c.release("gpu-operator")); state != flux.Ready {
				return errors.New(reason)
			}
			return nil
		})
		c.create(nodes)
		testenv.Eventually(t, func() error {
			again := run("install --yes") // a deploy label waits for the operator
			actual, err := c.settledPods()
			if err == nil && !reflect.DeepEqual(predicted, actual) {
				err = fmt.Errorf("round %d: predicted %v\nactual %v\npending %v\n%s\n%s",
					round, predicted, actual, again.Out, testenv.Read(t, "site.yaml"), testenv.Read(t, "nodes.json"))
			}
			return err
		})

		var checked []string
		for _, f := range clitest.Errors(t, run("check bundle")) {
			checked = append(checked, f.Message)
		}
		assert.Equal(t, checked, aboutTaints(checked), "round %d: no other finding is expected", round)
		var seen []string
		for _, f := range clitest.Errors(t, run("status")) {
			seen = append(seen, f.Message)
		}
		require.ElementsMatch(t, checked, aboutTaints(seen), "round %d", round)
		findings += len(checked)
		for _, on := range predicted {
			pods += len(on)
		}
		c.removeNodes(nodes)
		if realOperator != "" {
			c.removeIdleOperands()
		}
	}
	assert.Greater(t, findings, rounds/5, "the cases must not be one-sided")
	t.Logf("%d clusters, with %d DaemonSet pods as predicted and %d findings on which check and status agree", rounds, pods, findings)
}

// removeNodes takes their pods too, which no kubelet is there to end.
func (c *cluster) removeNodes(nodes []object.Object) {
	for _, n := range nodes {
		require.NoError(c.t, c.api.Delete(c.t.Context(), n.Ref()))
	}
	for _, pod := range c.list(object.Pod, "") {
		if strings.HasPrefix(pod.Text("spec", "nodeName"), "node-") {
			require.NoError(c.t, c.api.Delete(c.t.Context(), pod.Ref()))
		}
	}
}

// removeIdleOperands deletes the DaemonSets of a real operator that has no GPU node left. It does not update them without one, so the
// next nodes would first get pods of the earlier site, and then an upgrade that holds their deploy labels back.
func (c *cluster) removeIdleOperands() {
	testenv.Eventually(c.t, func() error {
		ready := c.get(gpuoperator.ClusterPolicy.In("", "cluster-policy")).Condition("Ready")
		c.kubectl("delete", "daemonsets", "--namespace", "gpu-operator", "--selector", "app.kubernetes.io/managed-by=gpu-operator")
		if reason := ready.Text("reason"); reason != "NoGPUNodes" && reason != "NFDLabelsMissing" {
			return fmt.Errorf("the operator still sees GPU nodes: %v", ready)
		}
		return nil
	})
}
