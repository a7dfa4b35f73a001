package cli_test

import (
	"encoding/base64"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/snapshotfile"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundle"
)

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// assertNothingPlanted looks through cluster.yaml, also through all that decodes as base64, and through the bundle in a record.
func assertNothingPlanted(t *testing.T) string {
	t.Helper()
	file := testenv.Read(t, "cluster.yaml")
	searched := file
	for _, word := range regexp.MustCompile(`[A-Za-z0-9+/]{8,}=*`).FindAllString(file, -1) {
		decoded, _ := base64.StdEncoding.DecodeString(word) // what decodes before an error is enough
		searched += "\n" + string(decoded)
	}
	taken, err := snapshotfile.Read("cluster.yaml")
	require.NoError(t, err)
	for _, o := range taken.Objects {
		assert.NotEqual(t, "Secret", o.Kind())
		if recorded, err := record.Decode(o); err == nil {
			stack, err := recorded.Stack()
			require.NoError(t, err)
			searched += string(values.JSON(stack.Objects()))
		}
	}
	assert.Empty(t, regexp.MustCompile(`.{0,40}planted.{0,20}`).FindAllString(searched, -1))
	return file
}

func TestASnapshotOfHelmsReleasesHasNoSecret(t *testing.T) {
	cluster := fakeCluster(t)
	addOperator(t, cluster)
	addRelease(t, cluster, "gpu-operator", "v26.7.0", `manifest: planted-manifest, config: {driver: {env: [`+proxy+`]}}`)
	addRelease(t, cluster, "shop", "1.0.0", "config: {greeting: planted-in-another-release}")
	addRelease(t, cluster, "agent", "1.0.0", `config: {replicas: 3, password: planted-password, copy: "uses planted-password",
		encoded: `+inBase64("planted-password")+`, ngc: nvapi-planted-0123456789abcdefghijklmn, pin: 73210599,
		tenant: planted-tenant, settings: {file: "user: me\ntoken: planted-in-a-file"}, args: [--api-key, planted-flag],
		extra: [{kind: Secret, data: {a: `+inBase64("planted-data")+`}}]}`)
	cluster.Add(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease,
		metadata: {name: agent, namespace: agent, annotations: {kubectl.kubernetes.io/last-applied-configuration: planted-annotation}},
		spec: {postRenderers: [{kustomize: {patches: [{patch: planted-patch}]}}],
		valuesFrom: [{kind: Secret, name: private}, {kind: ConfigMap, name: open}],
		values: {replicas: 3, password: planted-password, ngc: nvapi-planted-0123456789abcdefghijklmn}},
		status: {conditions: [{type: Ready, message: "planted-tenant is no tenant"}]}}`)
	cluster.Add(`{apiVersion: v1, kind: ConfigMap, metadata: {name: open, namespace: agent}, data: {values.yaml: "unused: planted-map"}}`)
	cluster.Add(`{apiVersion: v1, kind: Event, metadata: {name: e, namespace: gpu-operator}, type: Warning, message: "password=planted-event",
		involvedObject: {kind: Pod, namespace: gpu-operator, name: ` + driverPod + `}}`)

	answers := sameFromSnapshot(t, "snapshot bundle --logs", "import", "status")
	file := assertNothingPlanted(t)
	assert.NotContains(t, file, "73210599")
	assert.Contains(t, file, "Could not resolve Linux kernel version")
	assert.Regexp(t, `left out, .*agent:ngc, agent:password, agent:pin, .*agent:tenant`, answers)
	assert.Contains(t, answers, "has postRenderers")
	assert.NotContains(t, clitest.Run(t, 1, "diff bundle --snapshot cluster.yaml").String(), "(secret-")
}

func TestASnapshotKeepsOnlyTheKeysOfASitesSecrets(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "bundle --dynamic agent:password --dynamic agent:tenant --dynamic agent:gone", clitest.Fixture()...)
	secret := func(data string) {
		cluster.Add(`{apiVersion: v1, kind: Secret, data: {` + data + `},
			metadata: {name: private, namespace: flux-system, annotations: {kubectl.kubernetes.io/last-applied-configuration: planted}}}`)
	}
	secret("a: " + inBase64("planted-a") + ", b: " + inBase64("planted-b") + ", c: " + inBase64("planted-c"))
	clitest.Run(t, 0, "install --set-secret agent:password=private/a --set-secret agent:tenant=private/b --set-secret agent:gone=private/c")
	secret("a: " + inBase64("planted-a") + ", b: " + inBase64("planted-b,planted-half"))
	becomeReady(cluster)
	addRelease(t, cluster, "agent", "1.0.0", "config: {password: planted-a, tenant: planted-earlier}")
	cluster.Patch(operatorRelease, `{spec: {values: {token: planted-by-hand}},
		status: {conditions: [{type: Ready, status: "False", message: "key planted-half has no value"}]}}`)
	cluster.Patch(object.ConfigMap.In("flux-system", "agent-site"),
		`data: {more.yaml: "# planted-comment\nenv:\n- name: MY_TOKEN\n  value: planted-lines", broken: "planted-text: ["}`)

	answers := sameFromSnapshot(t, "snapshot", "status", "check", "diff bundle")
	assertNothingPlanted(t)
	assert.Contains(t, answers, "misread-secret")
	assert.Contains(t, answers, "missing-secret")
}

func TestASnapshotHidesAValueFromASecretThatMayNotBeRead(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "bundle --dynamic gpu-operator:driver.tenant")
	cluster.Add(`{apiVersion: v1, kind: Secret, metadata: {name: private, namespace: flux-system}, data: {a: ` + inBase64("planted-a") + `}}`)
	clitest.Run(t, 0, "install --set-secret gpu-operator:driver.tenant=private/a")
	cluster.Add(`{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: cluster-policy}, spec: {driver: {tenant: planted-a}},
		status: {state: notReady, conditions: [{type: Error, status: "True", message: planted-a is unknown}]}}`)
	forbid(cluster, "/secrets")
	clitest.Run(t, 0, "snapshot -o cluster.yaml")
	assertNothingPlanted(t)
}

func TestARecordWithASecretIsLeftOutOfASnapshot(t *testing.T) {
	for name, c := range map[string]struct{ bundle, install string }{
		"in the site":   {"--dynamic agent:password", "--set agent:password=planted-password --allow-secret agent:password"},
		"in the bundle": {"--set agent:password=planted-password --allow-secret agent:password", ""},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := fakeCluster(t)
			clitest.Run(t, 0, "bundle "+c.bundle, clitest.Fixture()...)
			clitest.Run(t, 0, "install "+c.install)
			addOperator(t, cluster)
			addRelease(t, cluster, "agent", "1.0.0", "config: {password: planted-password}")
			const why = "holds a secret in clear at agent:password"
			assert.Contains(t, clitest.Run(t, 0, "snapshot -o cluster.yaml").Stderr, why)
			assert.NotContains(t, assertNothingPlanted(t), "bundle.tgz")
			assert.Contains(t, clitest.Run(t, 2, "check --snapshot cluster.yaml").Stderr, why)
			assert.Regexp(t, "(?s)ml/trainer.*were not checked.*"+why, clitest.Run(t, 1, "status --snapshot cluster.yaml").Out)

			cluster.Remove(record.Ref("flux-system"))
			assert.Contains(t, clitest.Run(t, 0, "snapshot -o cluster.yaml").Stderr, "aicr-record-copy is left out")
			assertNothingPlanted(t)
		})
	}
}

func TestADiffSaysWhichValuesASnapshotHides(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "bundle --dynamic agent:password", clitest.Fixture()...)
	addRelease(t, cluster, "agent", "1.0.0", "config: {password: planted-password}")
	clitest.Run(t, 0, "snapshot bundle -o cluster.yaml")
	diffed := clitest.Run(t, 1, "diff bundle --snapshot cluster.yaml --set agent:password=planted-password --allow-secret agent:password")
	assert.Contains(t, diffed.Out, "the snapshot hides what runs at agent:password")
}

func TestASnapshotLeavesOutARecordThatItCannotSearch(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "install")
	recorded, err := record.Decode(cluster.Get(record.Ref("flux-system")))
	require.NoError(t, err)
	files := map[string][]byte{"gpu-operator/helmrelease.yaml": []byte("spec: {values: {password: in-clear}")}
	recorded.Content = bundle.New(recorded.Content.Index, files)
	recorded.Bundle.Identity = recorded.Content.Identity()
	damaged, err := recorded.Unstored().Encode()
	require.NoError(t, err)
	cluster.Remove(damaged.Ref())
	cluster.Add(string(values.JSON(damaged)))

	assert.Contains(t, clitest.Run(t, 0, "snapshot -o snapshot.yaml").Stderr, "cannot be searched for secrets")
	assert.NotContains(t, testenv.Read(t, "snapshot.yaml"), "bundle.tgz")
}
