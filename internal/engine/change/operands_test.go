package change_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/format/gpuoperator"
)

func TestAChangedValueRestartsTheOperandsThatReadIt(t *testing.T) {
	t.Parallel()
	const all = "container-toolkit-daemonset operator-validator device-plugin-daemonset device-plugin-mps-control-daemon " +
		"gpu-feature-discovery dcgm-exporter mig-manager"
	for _, c := range []struct{ path, want string }{
		{path: "daemonsets.tolerations", want: all},
		{path: "operator.runtimeClass", want: all},
		{path: "hostPaths.kubeletRootDir", want: "dcgm-exporter"},
		{path: "toolkit.version", want: "container-toolkit-daemonset"},
		{path: "driver.version"},
		{path: "daemonsets.updateStrategy"},
		{path: "dcgmExporter.serviceMonitor.label"},
	} {
		t.Run(c.path, func(t *testing.T) {
			t.Parallel()
			after := values.Map{}
			values.Set(after, values.MustPath(c.path), "x")
			names := change.RestartedOperands(gpuoperator.Operator{Version: "v26.7.0"}, values.Map{}, after)
			assert.Equal(t, c.want, strings.NewReplacer("DaemonSet/nvidia-", "", "DaemonSet/", "").Replace(strings.Join(names, " ")))
		})
	}
}
