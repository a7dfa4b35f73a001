package sitetest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/test/fixture"
)

// runner takes fields of the site, of the Job, of its spec and of its pod's. Those of the last three end in a comma.
func runner(t *testing.T, site, job, spec, pod string) Runner {
	test := "test: {apiVersion: batch/v1, kind: Job, " + job + " spec: {" + spec + " template: {spec: {" + pod +
		" containers: [{name: a, image: b}]}}}}\n"
	return Runner{Site: fixture.Site(t, test+site), Namespace: "operator"}
}

func TestTheJobOfARun(t *testing.T) {
	t.Parallel()
	const (
		pod     = "spec.template.spec."
		terms   = pod + "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"
		pinned  = "matchFields: [{key: metadata.name, operator: In, values: [gpu-1]}]"
		hasA    = "matchExpressions: [{key: a, operator: Exists}]"
		hasB    = "matchExpressions: [{key: b, operator: Exists}]"
		cordon  = "{key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}"
		ownNS   = "metadata: {namespace: ml, labels: {team: ml}},"
		hasPull = "images: {pullSecret: pull}"
	)
	for _, c := range []struct{ name, site, job, spec, pod, driver, path, want string }{
		{name: "the operator's namespace", path: "metadata.namespace", want: "operator"},
		{name: "its own namespace", job: ownNS, path: "metadata.namespace", want: "ml"},
		{name: "labels", job: ownNS, path: "metadata.labels", want: `{team: ml, aicr/test: "true"}`},
		{name: "no retry", path: "spec.backoffLimit", want: "0"},
		{name: "its own retries", spec: "backoffLimit: 2,", path: "spec.backoffLimit", want: "2"},
		{name: "no restart", path: pod + "restartPolicy", want: "Never"},
		{name: "its own restarts", pod: "restartPolicy: OnFailure,", path: pod + "restartPolicy", want: "OnFailure"},
		{name: "kept for an hour", path: "spec.ttlSecondsAfterFinished", want: "3600"},
		{name: "never for less", spec: "ttlSecondsAfterFinished: 0,", path: "spec.ttlSecondsAfterFinished", want: "3600"},
		{name: "or for longer", spec: "ttlSecondsAfterFinished: 9000,", path: "spec.ttlSecondsAfterFinished", want: "9000"},
		{name: "pinned", path: terms, want: "[{" + pinned + "}]"},
		{
			name: "pinned in each term",
			pod: "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
				"{nodeSelectorTerms: [{" + hasA + "}, {" + hasB + "}]}}},",
			path: terms, want: "[{" + hasA + ", " + pinned + "}, {" + hasB + ", " + pinned + "}]",
		},
		{name: "past the cordon", path: pod + "tolerations", want: "[" + cordon + "]"},
		{
			name: "the driver's tolerations, once each", pod: "tolerations: [{key: a}],", driver: "[{key: a}, {key: b}, " + cordon + "]",
			path: pod + "tolerations", want: "[{key: a}, {key: b}, " + cordon + "]",
		},
		{
			name: "no wildcard, and past no gate", site: "gates: [raw:NoSchedule]",
			driver: "[{operator: Exists, effect: NoExecute}, {key: raw, operator: Exists}, {key: skyhook.nvidia.com, operator: Exists}]",
			path:   pod + "tolerations", want: "[" + cordon + "]",
		},
		{name: "the site's pull secret", site: hasPull, path: pod + "imagePullSecrets", want: "[{name: pull}]"},
		{name: "which another namespace lacks", site: hasPull, job: ownNS, path: pod + "imagePullSecrets", want: "null"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := runner(t, c.site, c.job, c.spec, c.pod)
			require.NoError(t, yaml.Unmarshal([]byte(c.driver), &r.Tolerations))
			before := r.Site.Marshal()
			got, _ := values.Get(values.From(r.job(Run{Node: "gpu-1"})).(values.Map), values.MustPath(c.path))
			assert.YAMLEq(t, c.want, string(values.JSON(got)))
			assert.Equal(t, before, r.Site.Marshal())
		})
	}
}

func TestOnlyTheSameRunHasTheSameName(t *testing.T) {
	t.Parallel()
	r := runner(t, "", "", "", "")
	run := Run{Node: "a", DriverPod: "p"}
	name := r.job(run).Name
	assert.Equal(t, name, r.job(run).Name)
	assert.NotEqual(t, name, r.job(Run{Node: "b", DriverPod: "p"}).Name)
	assert.NotEqual(t, name, r.job(Run{Node: "a", DriverPod: "q"}).Name)
	r.Site.Test.Spec.Template.Spec.Containers = []corev1.Container{{Name: "a", Image: "c"}}
	assert.NotEqual(t, name, r.job(run).Name)
}

func TestNamespaces(t *testing.T) {
	t.Parallel()
	assert.Empty(t, Runner{}.Namespaces())
	assert.Equal(t, []string{"operator"}, Runner{Namespace: "operator"}.Namespaces())
	assert.Equal(t, []string{"operator", "ml"}, runner(t, "", "metadata: {namespace: ml},", "", "").Namespaces())
}
