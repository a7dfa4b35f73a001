package e2e

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// guardedCluster is a busy cluster on which only aicr wakes the operator. The first letter of a node's name stands for its kind of GPU.
type guardedCluster struct {
	busyCluster
	// git is nil where aicr installs directly.
	git *gitOps
	// policy is a list of PATH=VALUE for the operator, which each bundle has.
	policy string
}

const (
	firstDriver = "580.65.06"
	// twoAtOnce is the policy of most tests, and atOnce the number of nodes that it allows.
	twoAtOnce = "driver.upgradePolicy.maxParallelUpgrades=2,driver.upgradePolicy.maxUnavailable=100%"
	atOnce    = 2
	// allAtOnce, added to that, leaves it to the guard alone to keep a bad driver from any node.
	allAtOnce = ",driver.upgradePolicy.maxParallelUpgrades=4"
	// idleLimit is below the two minutes after which the real operator looks again by itself.
	idleLimit = " --timeout 100s "
)

var fourNodes = []string{"a1", "a2", "b1", "b2"}

// onEachRoute tells a story with aicr install. With the real Flux and operator, it also tells it from Git, and of an NVIDIADriver.
func onEachRoute(t *testing.T, story func(g guardedCluster)) {
	t.Run("direct", func(t *testing.T) {
		t.Parallel()
		story(startGuardedCluster(t, false, twoAtOnce, fourNodes...))
	})
	t.Run("from Git", func(t *testing.T) {
		t.Parallel()
		story(startGuardedCluster(t, true, twoAtOnce, fourNodes...))
	})
	t.Run("NVIDIADriver", func(t *testing.T) {
		t.Parallel()
		testenv.External(t, "AICR_GPU_OPERATOR", "the operator's binary")
		story(startGuardedCluster(t, false, twoAtOnce+",driver.nvidiaDriverCRD.enabled=true", fourNodes...))
	})
}

func startGuardedCluster(t testing.TB, fromGit bool, policy string, nodes ...string) guardedCluster {
	if fromGit {
		testenv.External(t, "AICR_FLUX_DIR", "a folder with Flux's three controllers and their crds")
	}
	g := guardedCluster{busyCluster: busyCluster{liveCluster(t), nodes}, policy: policy}
	if fromGit {
		g.git = &gitOps{g.cluster, testenv.StartRegistry(t, true).Host}
	}
	installed := g.startOperator()
	g.addNode("system")
	for _, name := range nodes {
		g.addGPUNode(name)
	}
	for _, name := range nodes {
		g.addWorkload("train", name, "[]")
	}
	g.deliver(firstDriver, "")
	installed()
	g.whileTimePasses(func() {
		for _, name := range nodes {
			g.awaitPod(validatorPods, name, podIsReady)
		}
		g.awaitIdle()
	})
	// aicr saves no way back while the stack is starting, and only --strict fails on that.
	testenv.Eventually(t, func() error {
		// The real operator says ready before it has seen a GPU node, and takes that back at the end of its next reconcile.
		if realOperator != "" {
			if busy, _ := g.operatorWork(); busy {
				return errors.New("the operator is still reconciling")
			}
		}
		if r := clitest.Exec(t, "status", "--strict"); r.Status != 0 {
			return fmt.Errorf("the stack has not settled:\n%s", r)
		}
		return nil
	})
	return g
}

func (g guardedCluster) addGPUNode(name string) {
	product := map[byte]string{'a': "NVIDIA-H100-80GB-HBM3", 'b': "NVIDIA-L4"}[name[0]]
	node := nodeObject(g.t, name, "gpu", "pool="+name, corev1.LabelHostname+"="+name, productLabel+"="+product)
	node.Set("8", "status", "allocatable", "nvidia.com/gpu")
	g.create([]object.Object{node})
}

// step runs one part of a story that goes on from the last, so none runs after one that has failed.
func (g guardedCluster) step(name string, part func(t *testing.T, g guardedCluster)) {
	parent := g.t.(*testing.T)
	passed := parent.Run(name, func(t *testing.T) {
		g.cluster = g.in(t)
		if g.git != nil {
			g.git = &gitOps{g.cluster, g.git.host}
		}
		part(t, g)
	})
	if !passed {
		parent.FailNow()
	}
}

// whileTimePasses stands for the minutes in which the real operator would look again by itself. No aicr runs meanwhile.
func (g guardedCluster) whileTimePasses(wait func()) {
	stop := g.every(g.hurryUpgrades)
	defer stop()
	wait()
}

// delayEviction keeps the pods with some labels from going, as a long grace period would.
func (g guardedCluster) delayEviction(podLabels string) (letGo func()) {
	pods := g.list(object.Pod, podLabels)
	require.NotEmpty(g.t, pods)
	setFinalizers := func(finalizers []string) {
		for _, pod := range pods {
			require.NoError(g.t, g.api.Patch(g.t.Context(), pod.Ref(), values.Map{"metadata": values.Map{"finalizers": finalizers}}))
		}
	}
	setFinalizers([]string{"example.com/slow"})
	return func() { setFinalizers(nil) }
}

// bundleWith builds a bundle with a driver, and returns its folder or reference, which has the driver's version in it.
func (g guardedCluster) bundleWith(driver string) string {
	name := "stack-" + driver
	if g.git != nil {
		name = "oci://" + g.git.host + "/gpu/stack:" + driver
	}
	const lean = "operator.upgradeCRD=false,dcgmExporter.enabled=false,gfd.enabled=false,migManager.enabled=false,ccManager.enabled=false,"
	build(g.t, name, "{name: skyhook-operator, enabled: false}",
		"--set", strings.TrimSuffix("gpu-operator:"+lean+"driver.version="+driver+","+g.policy, ","))
	return name
}

// deliver hands a driver to the cluster, with no guard.
func (g guardedCluster) deliver(driver, flags string) {
	g.t.Helper()
	install := "install --yes " + g.bundleWith(driver) + " " + flags
	if g.git == nil {
		aicr(g.t, install)
		return
	}
	aicr(g.t, install+" --export git")
	g.git.commit()
}

// roll is a guarded upgrade, by the cluster's route. It returns the output of the command that guards, which must exit with status.
func (g guardedCluster) roll(status int, driver, flags string) string {
	g.t.Helper()
	if g.git == nil {
		return g.says(status, "install --yes --wait"+idleLimit+g.bundleWith(driver)+" "+flags)
	}
	aicr(g.t, "rollout pause")
	g.deliver(driver, flags)
	return g.resume(status)
}

func (g guardedCluster) resume(status int) string {
	g.t.Helper()
	return g.says(status, "rollout resume"+idleLimit)
}

func (g guardedCluster) undo() string {
	g.t.Helper()
	out := g.says(0, "rollout undo --yes"+idleLimit)
	if g.git == nil {
		return out
	}
	g.git.commit()
	return out + g.resume(0)
}

// says runs aicr, and returns all that it prints.
func (g guardedCluster) says(status int, line string) string {
	g.t.Helper()
	r := clitest.Run(g.t, status, line)
	g.t.Logf("aicr %s\n%s", line, r)
	return r.Stderr + r.Out
}

func (c *cluster) awaitCount(kind object.Ref, labels string, want int) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		if have := len(c.list(kind, labels)); have != want {
			return fmt.Errorf("%d of the kind %s have %s, and %d should", have, kind.Kind, labels, want)
		}
		return nil
	})
}

// driverVersion is that in a driver pod's image, whose tag ends in the node's system.
func driverVersion(pod *corev1.Pod) string {
	image := pod.Spec.Containers[0].Image
	version, _, _ := strings.Cut(image[strings.LastIndex(image, ":")+1:], "-")
	return version
}

// nodesWith names the nodes on which a driver is ready.
func (g guardedCluster) nodesWith(driver string) (nodes []string) {
	var pods corev1.PodList
	require.NoError(g.t, g.ctrl.List(g.t.Context(), &pods, client.MatchingLabels{"app.kubernetes.io/component": "nvidia-driver"}))
	for _, pod := range pods.Items {
		if podIsReady(pod) && driverVersion(&pod) == driver {
			nodes = append(nodes, pod.Spec.NodeName)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// leftovers lists each hold, mark and cordon, whoever made it, and each node that the operator is not done with, and each Job.
func (g guardedCluster) leftovers() (found []string) {
	for _, n := range g.list(object.Node, "pool") {
		meta := n.Meta()
		for key := range meta.Annotations {
			if strings.HasPrefix(key, "aicr/") {
				found = append(found, n.Name()+" has "+key)
			}
		}
		if value, isSet := meta.Labels[gpuoperator.SkipLabel]; isSet {
			found = append(found, n.Name()+" has skip="+value)
		}
		if state := meta.Labels[gpuoperator.UpgradeStateLabel]; state != "" && state != gpuoperator.UpgradeDone {
			found = append(found, n.Name()+" is "+state)
		}
		if n.Map("spec")["unschedulable"] == true {
			found = append(found, n.Name()+" is cordoned")
		}
	}
	return append(found, g.jobs()...)
}

func (g guardedCluster) jobs() (names []string) {
	for _, job := range g.list(object.Ref{APIVersion: "batch/v1", Kind: "Job"}, "") {
		if job.Meta().DeletionTimestamp == nil {
			names = append(names, "the Job "+job.Name())
		}
	}
	return names
}

// isFinished checks, without waiting, that each node has a driver and that nothing is left of its upgrade.
func (g guardedCluster) isFinished(driver string) {
	g.t.Helper()
	assert.Equal(g.t, g.nodes, g.nodesWith(driver), "the nodes with the driver %s", driver)
	assert.Empty(g.t, g.leftovers())
	if !g.t.Failed() {
		g.statusSays(0)
	}
}

// upgradeHistory is what has happened while a test watched.
type upgradeHistory struct {
	cordoned sets.Set[string]
	// mostAtOnce is the largest number of nodes that the operator had in hand at one time.
	mostAtOnce int
	// reached has the nodes that have had a pod of each driver, and tested those on which the site's test has had one.
	reached map[string]sets.Set[string]
	tested  sets.Set[string]
	// testedBefore has, for each node, the nodes whose test had passed when its driver pod was last deleted.
	testedBefore map[string][]string
}

// watch runs part, and returns what the cluster did meanwhile.
func (g guardedCluster) watch(part func()) upgradeHistory {
	g.t.Helper()
	stopNodes := g.watchNodes()
	stopPods := watchAll[*corev1.Pod](g.cluster, &corev1.PodList{})
	part()
	h := upgradeHistory{
		cordoned: sets.New[string](), tested: sets.New[string](), reached: map[string]sets.Set[string]{}, testedBefore: map[string][]string{},
	}
	inHand := sets.New[string]()
	for _, n := range stopNodes() {
		if n.Spec.Unschedulable {
			h.cordoned.Insert(n.Name)
		}
		inHand.Delete(n.Name)
		idle := []string{"", gpuoperator.UpgradeDone, gpuoperator.UpgradeRequired}
		if !slices.Contains(idle, n.Labels[gpuoperator.UpgradeStateLabel]) && n.DeletionTimestamp == nil {
			inHand.Insert(n.Name)
		}
		h.mostAtOnce = max(h.mostAtOnce, len(inHand))
	}
	passed := sets.New[string]()
	for _, pod := range stopPods() {
		switch node := pod.Spec.NodeName; {
		case node == "":
		case pod.Labels["app.kubernetes.io/component"] == "nvidia-driver":
			version := driverVersion(pod)
			h.reached[version] = h.reached[version].Union(sets.New(node))
			if pod.DeletionTimestamp != nil {
				h.testedBefore[node] = sets.List(passed)
			}
		case pod.Labels[batchv1.JobNameLabel] != "" && pod.Spec.Containers[0].Name == siteTestContainer:
			h.tested.Insert(node)
			if pod.Status.Phase == corev1.PodSucceeded {
				passed.Insert(node)
			}
		}
	}
	return h
}

// stayedOnCanaries checks that a driver has reached some node, and no two of one kind.
func (h upgradeHistory) stayedOnCanaries(t testing.TB, driver string) {
	t.Helper()
	byKind := map[byte]string{}
	for node := range h.reached[driver] {
		byKind[node[0]] = node
	}
	assert.NotEmpty(t, byKind, "no node has got %s", driver)
	assert.ElementsMatch(t, slices.Collect(maps.Values(byKind)), sets.List(h.reached[driver]), "two nodes of one kind have got %s", driver)
}

const siteTestContainer = "site-test"

// siteTest writes a Job, and returns the flag that makes it the site's test.
func siteTest(t testing.TB) string {
	job := values.Map{"apiVersion": "batch/v1", "kind": "Job"}
	values.Set(job, values.MustPath("spec.template.spec.containers"), []any{values.Map{
		"name": siteTestContainer, "image": "registry.example.com/sample", "resources": values.Map{"limits": values.Map{"nvidia.com/gpu": 1}},
	}})
	return fmt.Sprint(" --test ", testenv.Write(t, "test.yaml", string(values.JSON(job))), " ")
}
