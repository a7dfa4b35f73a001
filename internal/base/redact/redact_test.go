package redact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

func TestMask(t *testing.T) {
	t.Parallel()
	const text = `
adminPassword: LEAK
pin: {token: 1234}
headers: {Authorization: Basic LEAK, Other: Bearer LEAK}
secureJsonData: {anything: LEAK}
envRenderSecret: {DB: LEAK}
env: [{name: NGC_KEY, value: LEAK}, {name: MODE, value: shown}]
args: [--password, LEAK, --license-key=LEAK, --password=two LEAK, --mode=shown, --token-file, shown]
url: postgres://shown:LEAK@db
ini: "user = shown\npassword = LEAK\n"
pem: "-----BEGIN RSA PRIVATE KEY-----\nLEAK\n-----END RSA PRIVATE KEY-----"
urls: ["redis://shown:LE/AK@LEAK@shown", "https://LEAK567890123456@shown", "shown:LEAK@tcp(shown)/db", "amqp://shown:1234@db"]
notify: https://hooks.slack.com/services/LEAK
curl: "-H Authorization: Basic LEAK"
vars: [{name: SLACK_WEBHOOK, value: LEAK}, {name: KEY, value: LEAK}]
image: oci://shown:5000/shown@sha256:shown
manifest: "kind: Secret\ndata:\n  shown: LEAK\nstringData:\n  shown: |\n    LEAK\ntype: shown\n---\ndata:\n  a: shown\n  token: LEAK"
proxy: shown:LEAK@shown:3128
existingSecret: shown
tokenSecret: {name: shown, key: shown}
topologyKey: shown
tolerations: [{key: shown}]
`
	var tree values.Map
	require.NoError(t, yamlfile.Reader{}.Decode([]byte(text), &tree))
	masked := string(values.JSON(Mask(nil, tree)))
	assert.NotRegexp(t, "LEAK|1234", masked)
	assert.Equal(t, strings.Count(text, "shown"), strings.Count(masked, "shown"), masked)
}
