package cli_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

const siteWithPassword = "values: {gpu-operator: {db: {password: '" + password + "'}}}"

// printedAfter returns the rest of the first line of text that has label.
func printedAfter(t *testing.T, text, label string) string {
	t.Helper()
	match := regexp.MustCompile(regexp.QuoteMeta(label) + `(.*)`).FindStringSubmatch(text)
	require.NotNil(t, match, text)
	return match[1]
}

func TestEveryRouteRefusesASecretInClear(t *testing.T) {
	cluster := fakeCluster(t, "a "+enginetest.GPU)
	clitest.Run(t, 0, openPassword, clitest.Fixture()...)
	testenv.Write(t, "site.yaml", fixture.SiteFile(siteWithPassword))
	testenv.Write(t, "v.yaml", "db: {password: '"+password+"'}")
	testenv.Write(t, "r.yaml",
		"{apiVersion: aicr/v1, kind: Recipe, name: r, components: [{name: gpu-operator, values: {db: {password: LEAK}}}]}")
	kubeconfig := os.Getenv("KUBECONFIG")
	writeFleet(t, []fleetfile.Cluster{{Name: "only", Kubeconfig: kubeconfig, Sites: []string{"site.yaml"}}})
	for _, c := range []struct {
		line string
		exit int
	}{
		{"bundle -o out" + setPassword, 2},
		{"bundle -o out --values gpu-operator:v.yaml", 2},
		{"bundle -o out --recipe r.yaml", 2},
		{"bundle -o out --from bundle" + setPassword, 2},
		{"install --yes" + setPassword, 2},
		{"install --yes --adopt --values gpu-operator:v.yaml", 2},
		{"install --dry-run=server --site site.yaml", 2},
		{"install --dry-run=client --site site.yaml", 2},
		{"install --yes --export out" + setPassword, 2},
		{"install --yes --export out --deployer helm" + setPassword, 2},
		{"install --yes --export out --deployer argocd" + setPassword, 2},
		{"fleet install bundle --yes", 2},
		{"check --site site.yaml", 1},
		{"fleet check bundle", 1},
	} {
		t.Run(c.line, func(t *testing.T) {
			r := clitest.Run(t, c.exit, c.line)
			assert.Regexp(t, `looks like a secret:\s+gpu-operator:db.password`, r.String())
			assert.NotContains(t, r.String(), "LEAK")
			assert.NoFileExists(t, "out/site.yaml")
			assert.NoFileExists(t, "out/bundle.yaml")
			assert.Nil(t, cluster.Get(record.Ref(flux.DefaultNamespace)))
		})
	}
	clitest.Run(t, 0, "install")
	found := clitest.Errors(t, clitest.Run(t, 1, "diff bundle --site site.yaml --format json"))
	require.Len(t, found, 1)
	assert.Equal(t, sitecheck.SecretInClear, found[0].Kind)
}

func TestThePrintedFixKeepsASecretOutOfTheExport(t *testing.T) {
	for _, flags := range []string{setPassword, " --values gpu-operator:v.yaml", " --site site.yaml", " --deployer helm" + setPassword} {
		t.Run(flags, func(t *testing.T) {
			clitest.Workspace(t, testenv.Charts(t))
			clitest.Run(t, 0, openPassword+" -o open")
			testenv.Write(t, "site.yaml", fixture.SiteFile(siteWithPassword))
			testenv.Write(t, "v.yaml", "db: {password: '"+password+"'}")
			refusal := clitest.Run(t, 2, "install open --export out --toleration team:NoSchedule"+flags).Stderr
			assert.NotContains(t, refusal, "add again")

			clitest.Run(t, 0, printedAfter(t, refusal, "fix: aicr "))
			exported := testenv.Read(t, "out/site.yaml")
			assert.Contains(t, exported, "db.password: gpu-operator-db-password/value")
			assert.Contains(t, exported, "team")
			assert.NotContains(t, exported, "LEAK")
			assert.Equal(t, strings.Contains(flags, "helm"), strings.Contains(testenv.Read(t, "out/.aicr-export.yaml"), "deployer: helm"))
		})
	}
}

func TestTheFixOfCheckMovesASecret(t *testing.T) {
	cluster := fakeCluster(t, "a "+enginetest.GPU)
	chartReadsDB(t)
	clitest.Run(t, 0, openPassword, clitest.Fixture()...)
	fix := clitest.Errors(t, clitest.Run(t, 1, "check --format json"+setPassword))[0].Fix
	assert.Contains(t, fix.Advice, "kubectl create secret generic gpu-operator-db-password -n flux-system --from-file value=FILE")
	cluster.Add("{apiVersion: v1, kind: Secret, metadata: {name: gpu-operator-db-password, namespace: flux-system}, data: {value: c2VzYW1l}}")
	clitest.Run(t, 0, strings.TrimPrefix(fix.Command, "aicr "))
	clitest.Run(t, 0, "check")
}

func TestTheFixAllowsWhatNoSecretCanSupply(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, openPassword)
	for out, flags := range map[string]string{"list": "--site list.yaml", "argo": "--site text.yaml --deployer argocd"} {
		testenv.Write(t, "list.yaml", fixture.SiteFile("values: {gpu-operator: {db: {env: [{name: DB_PASSWORD, value: LEAK}]}}}"))
		testenv.Write(t, "text.yaml", fixture.SiteFile(siteWithPassword))
		clitest.Run(t, 0, printedAfter(t, clitest.Run(t, 2, "install --export "+out+" "+flags).Stderr, "fix: aicr "))
		assert.Contains(t, testenv.Read(t, out+"/site.yaml"), "allowSecrets")
	}
}

func TestTheWaysOutOfARefusedBundle(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	refusal := clitest.Run(t, 2, "bundle"+setPassword).Stderr
	clitest.Run(t, 0, "bundle "+printedAfter(t, refusal, "take the value out, and add: "))
	clitest.Run(t, 0, "install --export out "+printedAfter(t, refusal, "adds to aicr install: "))

	clitest.Run(t, 0, "bundle -o baked"+setPassword+" "+printedAfter(t, refusal, "may see it, add: "))
	assert.Contains(t, clitest.Run(t, 0, "install baked --export copied").Stderr, "gpu-operator:db.password")
	clitest.Run(t, 0, "bundle --from baked --dynamic all -o reopened")
	clitest.Run(t, 2, "bundle --from baked -o changed --set gpu-operator:db.password=other")
	clitest.Run(t, 2, "bundle -o unused"+allowed)
}

func TestAnAllowanceLastsAsLongAsItsValue(t *testing.T) {
	for _, install := range []string{"install", "install --export out"} {
		t.Run(install, func(t *testing.T) {
			fakeCluster(t)
			clitest.Run(t, 0, openPassword)
			clitest.Run(t, 2, install+allowed)
			clitest.Run(t, 0, install+setPassword+allowed)
			clitest.Run(t, 0, install+" --set gpu-operator:db.password=rotated")
			clitest.Run(t, 2, install+" --set gpu-operator:db.token=another")
			clitest.Run(t, 0, install+" --unset gpu-operator:db.password")
			clitest.Run(t, 2, install+setPassword)
		})
	}
}

func TestAStoredSecretStaysUntilItChanges(t *testing.T) {
	for _, install := range []string{"install", "install --export out"} {
		t.Run(install, func(t *testing.T) {
			fakeCluster(t)
			clitest.Run(t, 0, openPassword)
			clitest.Run(t, 0, install+setPassword+allowed)
			clitest.Run(t, 0, install+allowed+"-")

			testenv.Write(t, "site.yaml", fixture.SiteFile(siteWithPassword))
			clitest.Run(t, 0, install+" --site site.yaml --toleration team:NoSchedule")
			clitest.Run(t, 2, install+" --set gpu-operator:db.password=rotated")
		})
	}
}

func TestAFleetPassesTheSecretThatAnExportHasStored(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, openPassword)
	clitest.Run(t, 0, "install --export out"+setPassword+allowed)
	clitest.Run(t, 0, "install --export out"+allowed+"-")
	nodes := testenv.Write(t, "nodes.yaml", "items: [{kind: Node, metadata: {name: a}}]")
	writeFleet(t, []fleetfile.Cluster{{Name: "only", Export: "out", Nodes: nodes}})
	report := func(line string) string {
		return clitest.Try(t.Context(), strings.Fields(line+" --format json")...).Out
	}
	lines := []string{"fleet check bundle", "fleet diff bundle bundle"}
	for _, line := range lines {
		assert.NotContains(t, report(line), string(sitecheck.SecretInClear), line)
	}
	testenv.Write(t, "out/site.yaml", fixture.SiteFile("values: {gpu-operator: {db: {password: rotated}}}"))
	for _, line := range lines {
		assert.Contains(t, report(line), string(sitecheck.SecretInClear), line)
	}
}

func TestASecretWrittenIntoAnExportsSiteFileIsRefused(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, openPassword)
	clitest.Run(t, 0, "install --export out")
	testenv.Write(t, "out/site.yaml", fixture.SiteFile(siteWithPassword))
	clitest.Run(t, 2, "install --export out")
	testenv.Write(t, "out/site.yaml", fixture.SiteFile(siteWithPassword+"\nallowSecrets: [gpuoperator:db]"))
	clitest.Run(t, 0, "install --export out")
}

func TestAMissingSecretIsAnErrorUntilItIsCreated(t *testing.T) {
	cluster := fakeCluster(t, "a "+enginetest.GPU)
	clitest.Run(t, 0, openPassword, clitest.Fixture()...)
	const fromSecret = " --format json --set-secret gpu-operator:db.password=login/word"
	for _, line := range []string{"check", "install"} {
		found := clitest.Errors(t, clitest.Run(t, 1, line+fromSecret))
		require.Len(t, found, 1, line)
		assert.Equal(t, plan.MissingSecret, found[0].Kind)
		assert.Contains(t, found[0].Fix.Advice, "kubectl create secret generic login -n flux-system --from-file word=FILE")
	}
	cluster.Add("{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: flux-system}, data: {word: c2VzYW1l}}")
	clitest.Run(t, 0, "check"+fromSecret)
	clitest.Run(t, 0, "install"+fromSecret)

	cluster.Patch(operatorRelease, `status: {observedGeneration: 99, lastHandledReconcileAt: "`+
		cluster.Get(operatorRelease).Annotation(flux.RequestedAt)+`", conditions: [`+
		`{type: Ready, status: "False", reason: UpgradeFailed, message: 'cannot log in with sesame'}]}`)
	status := clitest.Run(t, 1, "status --format json").Out
	assert.Contains(t, status, "cannot log in with (hidden)")
	assert.NotContains(t, status, "sesame")
}

func TestAnExportTakesSecretsLiterallyOnRequest(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, openPassword)
	const fromSecret = "install --export out --set-secret gpu-operator:db.password=login/word"
	assert.Contains(t, clitest.Run(t, 0, fromSecret).Out, "flux.literalSecrets")
	assert.NotContains(t, testenv.Read(t, "out/gpu-operator/helmrelease.yaml"), "literal")
	testenv.Write(t, "site.yaml", fixture.SiteFile("flux: {literalSecrets: true}"))
	clitest.Run(t, 0, fromSecret+" --site site.yaml")
	assert.Contains(t, testenv.Read(t, "out/gpu-operator/helmrelease.yaml"), "literal: true")
}
