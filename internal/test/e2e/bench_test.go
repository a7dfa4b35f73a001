package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundle"
)

// runs is how often each side of a comparison is timed.
const runs = 5

// manyRuns is for commands so short that a few runs say little.
const manyRuns = 25

// compare times two shell commands in turn, each after prepare, and reports their medians, how many times
// faster the first is, and its peak memory. $RUN numbers the runs. The first may exit with up to worst.
func compare(b *testing.B, name, prepare, ours, peer string, worst int) {
	compareRuns(b, runs, name, prepare, ours, peer, worst)
}

// compareRuns is compare for a peer that takes minutes.
func compareRuns(b *testing.B, runs int, name, prepare, ours, peer string, worst int) {
	b.Run(name, func(b *testing.B) {
		run := func(command string, number, worst int) float64 {
			cmd := testenv.Command(b.Context(), b, "sh", "-ec", command)
			cmd.Env = append(cmd.Environ(), fmt.Sprint("RUN=", number))
			start := time.Now()
			err := cmd.Run()
			require.LessOrEqual(b, cmd.ProcessState.ExitCode(), worst, "%s: %v", command, err)
			return float64(time.Since(start).Microseconds()) / 1000
		}
		var times [2][]float64
		for number := range runs + 1 { // the first warms the caches
			for side, command := range []string{ours, peer} {
				run(prepare, number, 0)
				times[side] = append(times[side], run(command, number, worst))
			}
		}
		median := func(list []float64) float64 { return slices.Sorted(slices.Values(list[1:]))[runs/2] }
		run(prepare, runs+1, 0)
		run(testenv.Tool(b, "time")+" --quiet --format %M --output peak "+ours, runs+1, worst)
		var kib float64
		_, err := fmt.Sscan(testenv.Read(b, "peak"), &kib)
		require.NoError(b, err)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(times[0]), "aicr-ms")
		b.ReportMetric(median(times[1]), "peer-ms")
		b.ReportMetric(median(times[1])/median(times[0]), "times-faster")
		b.ReportMetric(kib/1024, "peak-MiB")
	})
}

// helmTemplate returns the commands that render a bundle's components with Helm, one after the other.
func helmTemplate(b *testing.B, dir string) string {
	aicr(b, "install "+dir+" --deployer helm --export "+dir+"-values")
	built, err := bundle.Open(testenv.Abs(b, dir))
	require.NoError(b, err)
	var script string
	for _, c := range built.Components {
		charts, err := filepath.Glob(filepath.Join(realCharts, c.Chart.Name+"-"+c.Chart.Version+"*"))
		require.NoError(b, err)
		script += fmt.Sprintf("helm template %s %s -n %s --values %s-values/%[1]s/values.yaml; ", c.Name, charts[0], c.Namespace, dir)
	}
	return "{ " + script + "} >" + dir + ".yaml\n"
}

func BenchmarkBundle(b *testing.B) {
	workspace(b)
	useRealCharts(b)
	for _, name := range []string{"default", "training"} {
		command := "bundle --dynamic-tolerations all --recipe " + name + " --output " + name
		aicr(b, command)
		compare(b, name+" beside helm template", "", "aicr "+command, helmTemplate(b, name), 0)
	}
	sized := func(components, keys int) string {
		name := fmt.Sprintf("c%d-k%d", components, keys)
		registry := "{apiVersion: aicr/v1, kind: ComponentRegistry, components: ["
		recipe := "{apiVersion: aicr/v1, kind: Recipe, name: big, components: ["
		tree := ""
		for i := range keys {
			tree += fmt.Sprintf("group%d: {key: value, count: %[1]d}\n", i)
		}
		for i := range components {
			registry += fmt.Sprintf("{name: c%d, helm: {defaultRepository: 'https://charts.example.com', defaultVersion: 1.0.0}, "+
				"nodeScheduling: {system: {tolerationPaths: [tolerations]}, baseTolerations: {tolerations: []}}},\n", i)
			recipe += fmt.Sprintf("{name: c%d, valuesFiles: [%s]},\n", i, testenv.Write(b, name+".values", tree))
		}
		return fmt.Sprintf("aicr bundle --dynamic-tolerations all --output %s.tgz --registry %s --recipe %s", name,
			testenv.Write(b, name+".registry", registry+"]}"), testenv.Write(b, name+".recipe", recipe+"]}"))
	}
	// Here the peer is a tenth of the input, so anything above 0.1 times faster is better than linear.
	compare(b, "200 components beside 20", "", sized(200, 50), sized(20, 50), 0)
	compare(b, "30000 values beside 3000", "", sized(1, 15_000), sized(1, 1500), 0)
}

func BenchmarkPush(b *testing.B) {
	workspace(b)
	host := testenv.StartRegistry(b, true).Host
	aicr(b, "bundle --recipe training --dynamic-tolerations all")
	compareRuns(b, manyRuns, "training beside oras push", "",
		"aicr push bundle oci://"+host+"/ours-$RUN:1", "oras push "+host+"/peer-$RUN:1 bundle", 0)
}

func BenchmarkInstall(b *testing.B) {
	c := quietCluster(b)
	c.addNode("gpu-1", labelled...)
	aicr(b, "bundle --recipe inference --dynamic-tolerations all")
	const install = "install --toleration reserved-by:NoSchedule"
	testenv.Write(b, "objects.yaml", aicr(b, install+" --dry-run=client").Out)
	compare(b, "inference beside kubectl apply",
		"kubectl delete --all-namespaces --selector aicr/managed --wait=false helmreleases,helmrepositories,configmaps,resourcequotas",
		"aicr "+install, "kubectl apply --server-side --force-conflicts --filename objects.yaml", 0)
}

func BenchmarkDiff(b *testing.B) {
	workspace(b)
	useRealCharts(b)
	aicr(b, "bundle --recipe training --output old")
	aicr(b, "bundle --recipe training --output all --system-node-toleration pool=infra:NoSchedule")
	aicr(b, "bundle --recipe training --output one --set gpu-operator:driver.version=580.105.08")
	for _, next := range []struct{ name, dir string }{{"every component changed", "all"}, {"gpu-operator changed", "one"}} {
		compare(b, next.name+" beside helm template", "", "aicr diff old "+next.dir,
			helmTemplate(b, "old")+helmTemplate(b, next.dir)+"diff old.yaml "+next.dir+".yaml", 1)
	}
}

// realisticNode has what a cloud's node has: about 90 labels, 30 images, conditions and addresses.
func realisticNode(b *testing.B, i int) object.Object {
	name := fmt.Sprint("node-", i)
	traits := []string{"kubernetes.io/hostname=" + name, "kubernetes.io/arch=amd64", fmt.Sprint("topology.kubernetes.io/zone=z", i%3)}
	if i%10 != 0 {
		traits = slices.Concat(traits, labelled, []string{"nvidia.com/gpu:NoSchedule", fmt.Sprintf("team=t%d:NoSchedule", i%7)})
	}
	for feature := range 80 {
		traits = append(traits, fmt.Sprintf("feature.node.kubernetes.io/cpu-cpuid.FEATURE%d=true", feature))
	}
	o := nodeObject(b, name, traits...)
	var images, conditions []any
	for image := range 30 {
		repository := fmt.Sprint("registry.example.com/team/image-", image)
		images = append(images, values.Map{
			"names":     []any{repository + "@sha256:" + strings.Repeat("0123", 16), repository + ":v1.2.3"},
			"sizeBytes": 123456789,
		})
	}
	for _, kind := range []string{"Ready", "MemoryPressure", "DiskPressure", "PIDPressure"} {
		conditions = append(conditions, values.Map{"type": kind, "status": "True", "reason": "Kubelet" + kind,
			"message": "the kubelet is posting its status", "lastHeartbeatTime": "2026-01-01T00:00:00Z"})
	}
	o.Set(images, "status", "images")
	o.Set(conditions, "status", "conditions")
	o.Set([]any{values.Map{"type": "Hostname", "address": name}}, "status", "addresses")
	return o
}

func BenchmarkCheck(b *testing.B) {
	c := quietCluster(b)
	useRealCharts(b)
	aicr(b, "bundle --dynamic-tolerations all")
	add := func(from, to int) {
		var nodes []object.Object
		for i := from; i < to; i++ {
			nodes = append(nodes, realisticNode(b, i))
		}
		c.create(nodes)
		testenv.Write(b, fmt.Sprint(to, ".json"), c.kubectl("get", "nodes", "-o", "json"))
	}
	add(0, 500)
	add(500, 5000)
	compare(b, "5000 nodes beside kubectl get", "", "aicr check", "kubectl get nodes -o json", 1)
	compare(b, "5000 saved nodes beside 500", "", "aicr check --nodes 5000.json", "aicr check --nodes 500.json", 1)
}

// Each input is just under the limit on a file's size, or far past the limit that it meets. The peer is start-up alone.
func BenchmarkRefusals(b *testing.B) {
	workspace(b)
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for _, input := range []struct{ name, text string }{
		{"file size", strings.Repeat("#", 64<<20)},
		{"nesting", strings.Repeat("[", 2<<20)},
		{"aliases", bomb},
		{"object size", "a: [" + strings.Repeat("ten-letter,", 149_000) + "]"},
		{"items", "a: [" + strings.Repeat("x,", 1<<20-4) + "]"},
	} {
		file := testenv.Write(b, strings.ReplaceAll(input.name, " ", "-"), input.text)
		compare(b, input.name, "", "aicr bundle --values gpu-operator:"+file, "aicr version", 2)
	}
	testenv.Run(b, "sh", "-c", "truncate -s 1G zeros && tar czf size.tgz zeros && "+
		"mkdir many && cd many && seq 20000 | xargs touch && tar czf ../entries.tgz .")
	compare(b, "archive size", "", "aicr inspect size.tgz", "aicr version", 2)
	compare(b, "archive entries", "", "aicr inspect entries.tgz", "aicr version", 2)
}

func BenchmarkLabel(b *testing.B) {
	const count = 1500
	c := quietCluster(b)
	var nodes []object.Object
	for i := range count {
		nodes = append(nodes, nodeObject(b, fmt.Sprint("node-", i), append(slices.Clone(labelled), "legacy-gpu=true")...))
	}
	c.create(nodes)
	build(b, "bundle", "")
	aicr(b, "install --exclude-nodes legacy-gpu=true --export git")
	b.ResetTimer()
	aicr(b, "label git")
	b.StopTimer()
	require.Len(b, c.list(object.Node, "nvidia.com/gpu.deploy.operands=false"), count)
}
