package redact

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

func find(t *testing.T, text string) []InClear {
	t.Helper()
	var tree values.Map
	require.NoError(t, yamlfile.Reader{}.Decode([]byte(text), &tree))
	return Find("c", tree)
}

func TestFind(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ values, want string }{
		{"grafana: {adminPassword: admin}", "grafana.adminPassword"},
		{"pin: {password: 1234}", "pin.password"},
		{"password: $ecret1", "password"},
		{"oidc: {clientSecret: plain-words}", "oidc.clientSecret"},
		{"secret: Zq81xkPw0", "secret"},
		{"s3: {secret_key: supersecret}", "s3.secret_key"},
		{"ngcKey: abc123", "ngcKey"},
		{"env: [{name: NGC_API_KEY, value: abc}]", "env"},
		{"extra: {name: DB_PASSWORD, value: abc}", "extra.value"},
		{"env: {HF_TOKEN: abc}", "env.HF_TOKEN"},
		{"args: [--password, abc]", "args"},
		{"db: postgres://me:abc@db/x", "db"},
		{"webhookUrl: https://chat.example/hooks/a1b2c3d4e5f6g7h8i9j0k1", "webhookUrl"},
		{`pem: "-----BEGIN EC PRIVATE KEY-----\nabc\n-----END EC PRIVATE KEY-----"`, "pem"},
		{"pem: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCg==", "pem"},
		{"login: nvapi-0123456789abcdefghijklmnop", "login"},
		{`docker: '{"auths": {"r": {"auth": "bWU6YWJj"}}}'`, "docker"},
		{`ini: "a = {{ .b }}\npassword = abc"`, "ini"},
		{"envRenderSecret: {DB: abc}", "envRenderSecret.DB"},
		{"Secret/a: {kind: Secret, type: Opaque, stringData: {mode: abc}}", "Secret/a.stringData.mode"},
		{"extraObjects: [{kind: Secret, data: {x: YWJj}}]", "extraObjects"},
		{`text: "a: b\nrouting_key: 0123456789abcdef0123456789abcdef"`, "text"},
		{`text: "- service_key: '0123456789abcdef0123456789abcdef'"`, "text"},
		{`text: "a: b\nuser_key: 0123456789abcdef0123456789abcdef"`, "text"},
		{`text: "a: b\nsmtp_pass: sesame"`, "text"},
		{`text: "a: b\ncredentials: Zk3j9Qp2Lm8Xv7Rt"`, "text"},
		{`text: "a: b\ntoken: two words"`, "text"},
		{`text: "log in with the token: Zk3j9Qp2 today"`, "text"},
		{`text: "authorization:\n  type: Bearer\n  credentials: sesame"`, "text"},
		{`text: "a: b\napi_url: https://chat.example/hooks/a1b2c3d4e5f6g7h8i9j0k1"`, "text"},
		{`extraManifests: ["kind: Secret\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  x: YWJj\n"]`, "extraManifests"},
		{`extraManifests: ["kind: Pod\n---\nstringData:\n  x: |\n    abc\nkind: Secret"]`, "extraManifests"},
		{`extraManifests: ['{"kind":"Secret","data":{"x":"YWJj"}}']`, "extraManifests"},
		{"authorization: {credentials: supersecrettoken}", "authorization.credentials"},
		{"args: [--authorization.credentials=supersecrettoken]", "args"},
		{"smtp_auth_secret: correct-horse-battery", "smtp_auth_secret"},
		{"env: ['HTTPS_PROXY=user:Zk3j9Qp2@proxy.corp:3128']", "env"},
		{"env: [{name: HTTPS_PROXY, value: 'user:Zk3j9Qp2@proxy.corp:3128'}]", "env"},
		{"webhook_url: 'https://flow.example/invoke?sv=1.0&sig=Zk3j9Qp2-Lm8Xv7Rt_a1B2c3D4-e5F6g7H8_i9J0k1L'", "webhook_url"},
		{"url: https://events.pagerduty.com/integration/0123456789abcdef0123456789abcdef/enqueue", "url"},
		{"adminPassword: $(x9Kq2mZ", "adminPassword"},
		{"adminPassword: '${x9Kq2mZ'", "adminPassword"},
		{"adminPassword: '{{x9Kq2mZ'", "adminPassword"},
		{"adminPassword: <k9Z!x2>", "adminPassword"},
		{"secret: 3f2a9c1e-77b0-4c1d-9e55-0a1b2c3d4e5f", "secret"},
		{"script: 'TOKEN=$(curl https://me:abc@login)'", "script"},
		{`text: "user_key: '0123456789abcdef'"`, "text"},
		{"secret: hunter2", "secret"},
		{"secretAccessKey: /Zk3j9Qp2/Lm8Xv7Rt", "secretAccessKey"},

		{values: "{existingSecret: a, secretName: a, imagePullSecrets: [a, {name: b}], pullSecret: ngc-secret}"},
		{values: "{tlsSecret: my-tls, secret: s3-login, configFromSecret: config, credentials: aws-creds}"},
		{values: "env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: a, key: b}}}]"},
		{values: "envFrom: [{secretRef: {name: a}}]"},
		{values: "auth: {secretKey: admin-password, accessKey: AWS_ACCESS_KEY_ID, tokenKey: token, passwordKey: x}"},
		{values: "volumes: [{name: a, secret: {secretName: a, defaultMode: 420, items: [{key: a, path: b}]}}]"},
		{values: "{password: '', token: null, useToken: true, createSecret: 'false'}"},
		{values: "{maxTokens: 4096, tokenizer: bpe, tokenTTL: 1h, passwordMinLength: 8, bypass: lan, eos_token: end}"},
		{values: "{tokenUrl: 'https://auth.example/token', apiUrl: 'https://api.example', images: {webhook: r.example/hook}}"},
		{values: "{label_key: team, topologyKey: zone, tolerations: [{key: a}], labels: {secret: A1}}"},
		{values: "annotations: {cert-manager.io/inject-ca-from-secret: A}"},
		{values: "{password: '{{ .x }}', token: '${T}', db: 'postgres://me:$(PW)@db', apiKey: <yours>}"},
		{values: `{script: 'TOKEN=$(cat /a) && curl -H "Authorization: Bearer $TOKEN"', text: a Bearer token expires}`},
		{values: "{secureMetrics: {scheme: https}, credentials: {username: me}, tlsSecret: {certItem: tls.crt}}"},
		{values: "ExternalSecret/db-secret: {kind: ExternalSecret, apiVersion: v1, spec: {refreshInterval: 1h, target: {name: db}}}"},
		{values: "{a: {envFromSecret: grafana-oauth2creds}, envFromSecret: grafana-env-7h8g9k2m4t, configSecret: alertmanager-k8sprod}"},
		{values: `{record: "vllm:time_to_first_token:p95", expr: "sum(job:bad_token:rate5m)"}`},
		{values: `{summary: "Time to first token: above two seconds", description: "Time for each token: 0.5s"}`},
		{values: `{expr: 'kube_secret_info{secret="grafana_admin"}', b: 'kube_secret_info{namespace="a", secret="b_c"}'}`},
		{values: "{GOOGLE_APPLICATION_CREDENTIALS: /secrets/gcp/key.json, cert_key: /certs/tls.key, token: /secrets/token}"},
		{values: "token_url: https://x.okta.com/oauth2/aus1a2b3c4d5e6f7g8h9/v1/token"},
		{values: "api_url: https://x.okta.com/oauth2/aus1a2b3c4d5e6f7g8h9/v1/userinfo"},
		{values: "{podAnnotations: {checksum/secret: 0123456789abcdef}, text: 'checksum/secret: 0123456789abcdef'}"},
		{values: `text: "message_key: log\nrouting_key_file: /a\ncredentials: {name: a}\ntoken: <your token>\npassword: {{ .a | b }}"`},
		{values: `script: 'curl -H "Authorization: Bearer $(cat /a)"'`},
		{values: "{image: 'cuda:12@sha256:0123abcd', member: 'user:me@corp.example', proxy: 'me:$(PW)@proxy:3128'}"},
		{values: `extraManifests: ["kind: Secret\ndata:\n  # a note\n  x: {{ .x }}\n  y:\ntype: Opaque\n---\nkind: Map\ndata:\n  x: y"]`},
	} {
		t.Run(c.values, func(t *testing.T) {
			t.Parallel()
			var want []Location
			if c.want != "" {
				want = []Location{{Component: "c", Path: values.MustPath(c.want)}}
			}
			assert.Equal(t, want, Unallowed(find(t, c.values), nil, nil))
		})
	}
}

func TestUnallowed(t *testing.T) {
	t.Parallel()
	const stored = "db: {env: [{name: TOKEN, value: old}]}"
	for _, c := range []struct {
		name, values, allow string
		refused             bool
	}{
		{name: "as stored", values: stored},
		{name: "beside a new entry", values: "db: {env: [{name: MODE, value: a}, {name: TOKEN, value: old}]}"},
		{name: "changed", values: "db: {env: [{name: TOKEN, value: new}]}", refused: true},
		{name: "copied", values: "db: {token: old}", refused: true},
		{name: "allowed above", values: "db: {token: new}", allow: "c:db"},
		{name: "allowed for another component", values: "db: {token: new}", allow: "d:db", refused: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			allowed, _ := ParseLocation(c.allow)
			assert.Equal(t, c.refused, len(Unallowed(find(t, c.values), find(t, stored), []Location{allowed})) > 0)
		})
	}
}
