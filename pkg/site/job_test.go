package site_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/site"
)

// job takes fields of the Job's spec and of its pod's, each with a comma after it.
func job(spec, pod string) string {
	return "{apiVersion: batch/v1, kind: Job, spec: {" + spec + " template: {spec: {" + pod + " containers: [{name: a, image: a.io/b}]}}}}"
}

func TestFilesThatAreNoTest(t *testing.T) {
	t.Parallel()
	withContainer := func(text string) string { return strings.Replace(job("", ""), "{name: a, image: a.io/b}", text, 1) }
	for _, c := range []struct{ name, text, want string }{
		{"empty", "", "it must be a Job"},
		{"a pod", "{apiVersion: v1, kind: Pod, spec: {containers: []}}", "it is a Pod of v1"},
		{"a list", "{apiVersion: v1, kind: List, items: []}", "it is a List of v1"},
		{"another group", "{apiVersion: batch.volcano.sh/v1alpha1, kind: Job}", "it is a Job of batch.volcano.sh/v1alpha1"},
		{"a bad name", "{apiVersion: batch/v1, kind: Job, metadata: {name: My Test}}", "metadata.name"},
		{"a bad namespace", "{apiVersion: batch/v1, kind: Job, metadata: {namespace: a/b}}", "metadata.namespace"},
		{"two documents", job("", "") + "\n---\n" + job("", ""), "job.yaml:3: a second document"},
		{"an unknown field", job("backofLimit: 1,", ""), "backoffLimit"},
		{"a bad quantity", withContainer("{name: a, image: b, resources: {limits: {cpu: lots}}}"), "job.yaml:1: spec.template.spec.containers"},
		{"no container", withContainer(""), "containers is empty"},
		{"no image", withContainer("{name: a}"), "its image"},
		{"a node", job("", "nodeName: a,"), "nodeName is set"},
		{"suspended", job("suspend: true,", ""), "spec.suspend"},
		{"no pod at a time", job("parallelism: 0,", ""), "spec.parallelism"},
		{"nothing to complete", job("completions: 0,", ""), "pass without running"},
		{"endless", job("", "restartPolicy: Always,"), "restartPolicy is Always"},
		{"a wildcard", job("", "tolerations: [{operator: Exists, effect: NoExecute}],"), "without a key"},
		{"a bad toleration", job("", "tolerations: [{key: a, effect: Never}],"), "Never"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := site.ParseTest("job.yaml", []byte(c.text))
			assert.ErrorContains(t, err, c.want)
		})
	}
	_, err := site.Parse("site.yaml", []byte(fixture.SiteFile("test: "+job("", "nodeName: a,"))))
	assert.ErrorContains(t, err, "site.yaml: test: spec.template.spec.nodeName")
}

func TestATestLosesWhatItsClusterAdded(t *testing.T) {
	t.Parallel()
	const labels = "labels: {team: ml, job-name: a, controller-uid: u, batch.kubernetes.io/job-name: a, batch.kubernetes.io/controller-uid: u}"
	saved, err := site.ParseTest("job.yaml", []byte(`{apiVersion: batch/v1, kind: Job,
metadata: {name: a, namespace: ml, uid: u, resourceVersion: "7", creationTimestamp: "2026-01-02T03:04:05Z", `+labels+`,
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}, managedFields: [{manager: m, fieldsV1: {"f:spec": {}}}]},
spec: {suspend: false, manualSelector: false, selector: {matchLabels: {batch.kubernetes.io/controller-uid: u}},
  template: {metadata: {creationTimestamp: null, `+labels+`}, spec: {containers: [{name: a, image: b}]}}},
status: {succeeded: 1, startTime: "2026-01-02T03:04:05Z"}}`))
	require.NoError(t, err)
	assert.JSONEq(t, `{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a", "namespace": "ml", "labels": {"team": "ml"}},
"spec": {"suspend": false, "template": {"metadata": {"labels": {"team": "ml"}},
  "spec": {"containers": [{"name": "a", "image": "b", "resources": {}}]}}}, "status": {}}`, string(values.JSON(saved)))
}

// Never change these samples.
func TestAStoredTestKeepsItsFields(t *testing.T) {
	t.Parallel()
	read := func(name string) []byte {
		return []byte(testenv.Read(t, testenv.Path("testdata", "formats", "v1-test", name)))
	}
	given, err := site.ParseTest("job.yaml", read("job.yaml"))
	require.NoError(t, err)
	stored, err := site.Parse("site.yaml", read("site.yaml"))
	require.NoError(t, err)
	assert.JSONEq(t, string(values.JSON(given)), string(values.JSON(stored.Test)))
	pod := stored.Test.Spec.Template.Spec
	assert.JSONEq(t, `{"requests": {"cpu": "500m", "memory": "1Gi"}, "limits": {"nvidia.com/gpu": "1"}}`,
		string(values.JSON(pod.Containers[0].Resources)))
	assert.Equal(t, "http", pod.Containers[0].LivenessProbe.HTTPGet.Port.StrVal)
	assert.EqualValues(t, 0o440, *pod.Volumes[0].Secret.DefaultMode)
}

func TestFillChecksTheTest(t *testing.T) {
	t.Parallel()
	b := fixture.Bundle(t, "", fixture.Open("images"))
	tolerating := "test: " + job("", "tolerations: [{key: raw, operator: Exists}],")
	_, err := site.Fill(b, fixture.Site(t, tolerating))
	require.NoError(t, err)
	_, err = site.Fill(b, fixture.Site(t, "gates: [raw:NoSchedule]\n"+tolerating))
	assert.ErrorContains(t, err, "the site's test: raw:* passes the gate")

	_, err = site.Fill(fixture.Bundle(t, fixture.NoOperator+", {name: agent}", bundler.Options{}), fixture.Site(t, tolerating))
	assert.ErrorContains(t, err, "no GPU Operator")

	filled, err := site.Fill(b, fixture.Site(t, "images: {mirror: m.io}\n"+tolerating))
	require.NoError(t, err)
	assert.Contains(t, strings.Join(filled.Warnings, "\n"), "copy it to m.io/a.io/b")
}
