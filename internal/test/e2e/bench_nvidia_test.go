package e2e

import (
	"path/filepath"
	"testing"

	"aicr.example/aicr/internal/test/testenv"
)

// Both sides bundle the recipe that NVIDIA's CLI generates, from NVIDIA's registry and values, each time into a new folder.
func BenchmarkNVIDIA(b *testing.B) {
	peer := testenv.External(b, "AICR_NVIDIA_CLI", "the aicr program of NVIDIA's AICR")
	root := testenv.External(b, "AICR_NVIDIA_AICR", "a checkout of NVIDIA's AICR")
	workspace(b)
	testenv.Setenv(b, "PEER", peer)
	testenv.Setenv(b, "REGISTRY", filepath.Join(root, "recipes", "registry.yaml"))
	testenv.Run(b, "sh", "-ec", `"$PEER" recipe --service eks --accelerator h100 --intent training --output nvidia.yaml`)
	const accepted = "--replace-wildcards --allow-secret kube-prometheus-stack:grafana.adminPassword"
	compareRuns(b, manyRuns, "EKS H100 training beside NVIDIA's bundle", "",
		`aicr bundle --recipe nvidia.yaml --output ours-$RUN --registry "$REGISTRY" `+accepted,
		`"$PEER" bundle --recipe nvidia.yaml --output peer-$RUN`, 0)
}
