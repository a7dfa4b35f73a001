package gpuoperator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/format/gpuoperator"
)

func TestOperandOf(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ daemonSet, want string }{
		{"nvidia-driver-daemonset", "driver"},
		{"nvidia-driver-daemonset-6.8.0-1021-aws-ubuntu24.04", "driver"},
		{"nvidia-gpu-driver-ubuntu24.04-7d9f8c", "driver"},
		{"nvidia-vgpu-driver-ubuntu24.04-7d9f8c", "driver"},
		{"nvidia-dcgm-exporter", "dcgm-exporter"},
		{"nvidia-dra-driver-gpu-kubelet-plugin", ""},
	} {
		t.Run(c.daemonSet, func(t *testing.T) {
			t.Parallel()
			got := ""
			if operand := gpuoperator.OperandOf(c.daemonSet); operand != nil {
				got = operand.Label
			}
			assert.Equal(t, c.want, got)
		})
	}
}
