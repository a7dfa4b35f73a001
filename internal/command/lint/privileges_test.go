package lint

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/yamlfile"
)

func TestPrivilegesOf(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		"{hostNetwork: false, priorityClassName: high}":                                "",
		"{hostNetwork: true}":                                                          "hostNetwork",
		"{containers: [{ports: [{hostPort: 0}]}]}":                                     "",
		"{containers: [{ports: [{hostPort: 80}]}]}":                                    "hostPort",
		"{initContainers: [{securityContext: {privileged: true}}]}":                    "privileged",
		"{containers: [{securityContext: {capabilities: {add: [NET_BIND_SERVICE]}}}]}": "",
		"{containers: [{securityContext: {capabilities: {add: [SYS_ADMIN]}}}]}":        "capabilities",
		"{securityContext: {seccompProfile: {type: Unconfined}}}":                      "seccompProfile",
		"{securityContext: {seLinuxOptions: {type: spc_t}}}":                           "seLinuxOptions",
		"{priorityClassName: system-cluster-critical}":                                 "system-cluster-critical",
	} {
		t.Run(spec, func(t *testing.T) {
			t.Parallel()
			pods, err := object.Read(yamlfile.Reader{}, []byte("{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: a}, spec: "+spec+"}"))
			require.NoError(t, err)
			field, class := privilegesOf(pods[0], "a")
			assert.Equal(t, want, field+class, spec)
			field, class = privilegesOf(pods[0], "another")
			assert.Empty(t, field+class, spec)
		})
	}
}
