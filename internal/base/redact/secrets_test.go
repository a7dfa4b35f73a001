package redact

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

func TestPaths(t *testing.T) {
	t.Parallel()
	const text = `
grafana: {adminPassword: x, admin: {existingSecret: a, passwordKey: b}}
db: {url: "postgres://u:p@db", password: "{{ .Values.global.password }}", tokenTTL: 3600, token: "${TOKEN}"}
env: [{name: NGC_API_KEY, value: x}, {name: HF_TOKEN, valueFrom: {secretKeyRef: {name: a, key: b}}}]
volumes: [{secret: {secretName: a, defaultMode: 420}}]
imagePullSecrets: [ngc]
Secret/a: {kind: Secret, type: Opaque, metadata: {name: a}, data: {x: eA==}}
extraObjects: [{kind: Secret, data: {z: eA==}}]
`
	var tree values.Map
	require.NoError(t, yamlfile.Reader{}.Decode([]byte(text), &tree))
	assert.Equal(t, []string{"Secret/a.data.x", "db.url", "env.NGC_API_KEY", "extraObjects.data.z", "grafana.adminPassword"}, Paths(tree))
}

func TestHideKnowsEachSpelling(t *testing.T) {
	t.Parallel()
	const secret = `it's a "<LEAK>"\`
	var s Secrets
	s.Collect(values.Map{"password": secret, "token": "abc"})
	for _, text := range []string{
		secret, fmt.Sprintf("%q", secret), fmt.Sprintf("%q", fmt.Sprintf("%q", secret)), string(values.JSON(secret)), url.QueryEscape(secret),
		base64.StdEncoding.EncodeToString([]byte(secret)), `Invalid value: "abc"`, "token=abc", "https://u:LEAK@host/path",
	} {
		assert.Contains(t, s.Hide(text), Hidden, text)
		assert.NotRegexp(t, "LEAK|abc", s.Hide(text))
	}
}

func TestHideLeavesNamesAlone(t *testing.T) {
	t.Parallel()
	var s Secrets
	s.Public("kube-prometheus-stack")
	s.Collect(values.Map{"grafana": values.Map{"password": "grafana", "token": "prometheus", "secret": "abc"}})
	const text = "kube-prometheus-stack:grafana.password abcd oci://[::1]:5000/a@sha256:00 oci://host:5000/a@sha256:00"
	assert.Equal(t, text, s.Hide(text))
}

func TestSprintfSearchesOnlyTheArguments(t *testing.T) {
	t.Parallel()
	var s Secrets
	s.Collect(values.Map{"password": "message", "token": "abc"})
	assert.Equal(t, `the message: a (hidden), "(hidden)",   7`, s.Sprintf("the message: %s, %q, %3d", "a message", "abc", 7))
}

func TestACopyKeepsItsOwnSecrets(t *testing.T) {
	t.Parallel()
	var s Secrets
	s.Collect(values.Map{"grafana": values.Map{"password": "hunter2"}})
	copied := s.Copy()
	copied.Add("grafana")
	assert.Equal(t, "(hidden) (hidden)", copied.Hide("hunter2 grafana"))
	assert.Equal(t, "(hidden) grafana", s.Hide("hunter2 grafana"))
}

func TestCollectArgsTakesNothingButValues(t *testing.T) {
	t.Parallel()
	const line = "install --toleration secret:NoSchedule --deploy-label token=shown1:driver=false --dynamic a:password bundle --set a:b=shown2"
	var s Secrets
	s.CollectArgs(strings.Fields(line))
	assert.Equal(t, line, s.Hide(line))
}
