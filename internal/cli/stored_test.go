package cli_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// fromTheFuture has a field that no release knows ahead of the list that explains it.
const fromTheFuture = "hyperspace: true\nrequires: [flux.runAs, warp]\n"

func TestAnUnknownRequirementSaysToUpgrade(t *testing.T) {
	cluster := fakeCluster(t)
	upgrades := func(line string) {
		t.Helper()
		r := clitest.Run(t, 2, line)
		assert.Regexp(t, `requires warp\s+upgrade aicr`, r.Stderr, line)
		assert.NotRegexp(t, "delete|hyperspace", r.Stderr, line)
	}
	clitest.Run(t, 0, "install")
	clitest.Run(t, 0, "install --export out")

	ref := record.Ref(flux.DefaultNamespace)
	state := cluster.Get(ref).Text("data", "record.yaml")
	assert.NotContains(t, state, "requires")
	cluster.Patch(ref, string(values.JSON(values.Map{"data": values.Map{"record.yaml": fromTheFuture + state, "site.yaml": "new: form"}})))
	for _, line := range []string{"status", "install", "uninstall --yes"} {
		upgrades(line)
	}
	cluster.Patch(ref, `data: {record.yaml: "{apiVersion: aicr/v2, kind: Record}"}`)
	assert.Regexp(t, "upgrade aicr\n$", clitest.Run(t, 2, "status").Stderr)
	exported := testenv.Read(t, "out/.aicr-export.yaml")
	testenv.Write(t, "out/.aicr-export.yaml", strings.Replace(exported, "requires:\n  - export\n", fromTheFuture, 1))
	upgrades("install --export out")
	testenv.Write(t, "bundle/bundle.yaml", fromTheFuture+testenv.Read(t, "bundle/bundle.yaml"))
	upgrades("inspect bundle")
}

func TestRunAs(t *testing.T) {
	cluster := fakeCluster(t)
	testenv.Write(t, "site.yaml", fixture.SiteFile("flux: {runAs: gpu-stack}"))
	const listed = "requires:\n  - flux.runAs\n"

	clitest.Run(t, 0, "install --site site.yaml")
	assert.Equal(t, "gpu-stack", cluster.Get(operatorRelease).Text("spec", "serviceAccountName"))
	assert.Contains(t, cluster.Get(record.Ref(flux.DefaultNamespace)).Text("data", "record.yaml"), listed)
	assert.Contains(t, clitest.Run(t, 0, "status --print-site").Out, "runAs: gpu-stack")

	pushed := clitest.Registry(t) + "/gpu:1"
	clitest.Run(t, 0, "push bundle "+pushed)
	require.NoError(t, os.Mkdir(".git", 0o755))
	for dir, bundle := range map[string]string{"files": "bundle", "artifact": pushed} {
		clitest.Run(t, 0, "install "+bundle+" --site site.yaml --export "+dir)
		assert.Contains(t, testenv.Read(t, dir+"/.aicr-export.yaml"), listed)
		for _, stage := range objects(t, dir+"/sync.yaml") {
			assert.Equal(t, "gpu-stack", stage.Text("spec", "serviceAccountName"), stage.Name())
		}
	}
	assert.Contains(t, testenv.Read(t, "files/agent/helmrelease.yaml"), "serviceAccountName: gpu-stack")
	assert.Equal(t, 3, strings.Count(testenv.Read(t, "artifact/sync.yaml"), "path: /spec/serviceAccountName"))

	for _, deployer := range []string{"helm", "argocd"} {
		assert.Contains(t, clitest.Run(t, 2, "install --site site.yaml --export other --deployer "+deployer).Stderr, "flux.runAs has no effect")
	}
	testenv.Write(t, "site.yaml", fixture.SiteFile("flux: {runAs: flux-system/gpu-stack}"))
	assert.Contains(t, clitest.Run(t, 2, "install --site site.yaml").Stderr, "not a service account's name")
}

func nested(depth int) string {
	return strings.Repeat(`{"a": `, depth) + "1" + strings.Repeat("}", depth)
}

func TestWhatIsWrittenCanBeRead(t *testing.T) {
	fakeCluster(t)
	clitest.Run(t, 0, "bundle --dynamic gpu-operator:a")
	outcomes := map[string]bool{}
	for depth := 95; depth <= 101; depth++ {
		set := "--set-json=gpu-operator:a=" + nested(depth-1)
		for _, c := range []struct{ write, read string }{
			{"bundle -o deep", "install deep --dry-run=client -n other"},
			{"install --export out", "install --export out"},
			{"install", "status --print-site"},
		} {
			r := clitest.Try(t.Context(), append(strings.Fields(c.write), set)...)
			outcomes[fmt.Sprint(c.write, r.Status)] = true
			if r.Status != 0 {
				assert.Contains(t, r.Stderr, "levels deep")
			}
			clitest.Run(t, 0, c.read)
		}
	}
	assert.Len(t, outcomes, 6, "each write is both accepted and refused")
}

func TestAnIndexThatContradictsItselfIsAnError(t *testing.T) {
	fakeCluster(t)
	index := testenv.Read(t, "bundle/bundle.yaml")
	for _, c := range []struct{ pattern, replacement, want string }{
		{`dependsOn:\n( +)- \S+`, "dependsOn:\n$1- absent", "depends on absent"},
		{`dependsOn:\n( +)- \S+`, "dependsOn:\n$1- tuning", "not among the components before it"},
		{`- name: agent`, "- name: gpu-operator", "listed twice"},
		{`- name: agent`, "- name: other", "lacks the source or HelmRelease"},
		{`valuesKey: \S+`, "valuesKey: other.yaml", "not what bundle.yaml describes"},
		{`    chart:\n(      .*\n)+`, "", "not what bundle.yaml describes"},
		{`class: system`, "class: other", "unknown class"},
		{`- path: daemonsets.nodeSelector`, "- unless: 1", "has no path"},
		{`- name: agent`, "- labelParameters: [{name: p, default: a=b, uses: [{}]}]\n    name: agent", "has no path"},
	} {
		testenv.Write(t, "bundle/bundle.yaml", regexp.MustCompile(c.pattern).ReplaceAllString(index, c.replacement))
		assert.Contains(t, clitest.Run(t, 2, "install --export out").Stderr, c.want)
	}
}

func TestARemovalMustNameAWholeEntry(t *testing.T) {
	fakeCluster(t)
	testenv.Write(t, "site.yaml", fixture.SiteFile(""))
	clitest.Run(t, 0, "install --toleration reserved-by:NoSchedule --system-node-selector pool=infra --exclude-nodes legacy=true")
	for _, removal := range []string{"--toleration reserved-", "--system-node-selector pool=inf-", "--exclude-nodes legacy-"} {
		assert.Contains(t, clitest.Run(t, 2, "install --site site.yaml --yes "+removal).Stderr, "removes nothing")
	}
	clitest.Run(t, 0, "install --site site.yaml --toleration reserved-by- --system-node-selector pool- --exclude-nodes legacy=true-")
}

func TestBakingTheSameValuesChangesNothing(t *testing.T) {
	fakeCluster(t, "a nvidia.com/gpu.present=true nvidia.com/gpu.deploy.driver=true")
	clitest.Run(t, 0, "install --toleration team:NoSchedule")
	changes := func(flags ...string) []any {
		clitest.Run(t, 0, "bundle -o baked", append(clitest.Fixture(), flags...)...)
		const preview = "install baked --toleration team- --dry-run=server --format json"
		return clitest.JSON[struct{ Changes []any }](t, clitest.Run(t, 0, preview)).Changes
	}
	assert.Empty(t, changes("--accelerated-node-toleration", "team:NoSchedule"))
	assert.Contains(t, changes(), map[string]any{"component": "gpu-operator", "path": "daemonsets.tolerations", "change": "- team:NoSchedule"})
}

func TestStatusPrintsEntriesThatCanBePasted(t *testing.T) {
	fakeCluster(t)
	testenv.Write(t, "site.yaml", fixture.SiteFile(`excludeNodes: ["!a,rack in (r1,r2)"]
accelerated: {tolerations: ["a=b:NoSchedule", {key: c, operator: Exists, effect: NoExecute, tolerationSeconds: 6}]}`))
	clitest.Run(t, 0, "install --site site.yaml")
	out := clitest.Run(t, 1, "status").Out
	assert.Contains(t, out, "  --exclude-nodes '!a,rack in (r1,r2)'\n")
	assert.Contains(t, out, "  --toleration a=b:NoSchedule\n  toleration c:NoExecute for 6s (from a site file)\n")
	assert.Contains(t, clitest.JSON[status.Report](t, clitest.Run(t, 1, "status --format json")).Site,
		status.SiteEntry{Name: "exclude-nodes", Value: "!a,rack in (r1,r2)"})
}
