package gpuoperator

import "strings"

// DriverDaemonSet is the driver's DaemonSet under a ClusterPolicy.
const DriverDaemonSet = "nvidia-driver-daemonset"

// OperandOf returns the operand that a live DaemonSet of this name runs, or nil.
func OperandOf(daemonSet string) *Operand {
	// A precompiled driver has one DaemonSet for each kernel, and an NVIDIADriver one for each OS.
	if strings.HasPrefix(daemonSet, DriverDaemonSet) || strings.HasPrefix(daemonSet, "nvidia-gpu-driver-") {
		daemonSet = DriverDaemonSet
	}
	for _, operand := range table().Operands {
		if operand.DaemonSet == daemonSet {
			return &operand
		}
	}
	return nil
}
