package e2e

import (
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// addNoble adds a GPU node with Ubuntu 24.04.
func (c *cluster) addNoble(name, architecture string) {
	c.addNode(name, append([]string{
		node.SystemIDLabel + "=ubuntu", node.SystemVersionLabel + "=24.04", node.NFDPrefix + "kernel-version.full=6.8.0-90-generic",
		"kubernetes.io/arch=" + architecture, "pool=" + name,
	}, discovered...)...)
}

func TestTheRegistryOverrulesTheTableOfDriverImages(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	c.addNoble("a", "amd64")
	build(t, "bundle", "", "--dynamic", "all", "--dynamic", "gpu-operator:driver.usePrecompiled",
		"--set", "gpu-operator:driver.version=595.91.07")
	assert.Contains(t, aicr(t, "check").Out, "no registry has confirmed", "the workspace reaches nothing but loopback")

	registry := testenv.StartRegistry(t, true)
	for _, variable := range registry.ServeAs(t, "nvcr.io") {
		name, value, _ := strings.Cut(variable, "=")
		testenv.Setenv(t, name, value)
	}
	push := func(tag string, architectures ...string) {
		testenv.PushImage(t, registry.Host+"/nvcr.io/nvidia/driver:"+tag, architectures...)
	}

	// The table has this one, and the fix is another that it has.
	push("580.173.02-ubuntu24.04", "amd64")
	failures := clitest.Errors(t, exits(t, 1, words("check --format json")))
	require.Len(t, failures, 1)
	assert.Equal(t, compat.NoDriverImage, failures[0].Kind)
	const fix = "--set gpu-operator:driver.version=580.173.02"
	exits(t, 2, words("install --yes"), "nvcr.io/nvidia/driver:595.91.07-ubuntu24.04", fix)
	aicr(t, "check --strict "+fix)

	// The table lacks this one.
	const older = "check --set gpu-operator:driver.version=535.309.01"
	push("535.309.01-ubuntu24.04", "amd64")
	exits(t, 1, words(older+" --offline"))
	aicr(t, older+" --strict")

	const precompiled = "check --set gpu-operator:driver.usePrecompiled=true --set-string gpu-operator:driver.version=580"
	exits(t, 1, words(precompiled), "driver:580-6.8.0-90-generic-ubuntu24.04")
	push("580-6.8.0-90-generic-ubuntu24.04", "amd64")
	aicr(t, precompiled)
}

func TestAPrivateMirrorIsAskedWithTheStoredCredentials(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	c.addNoble("a", "amd64")
	c.addNoble("b", "arm64")
	build(t, "bundle", "", "--dynamic", "all", "--set", "gpu-operator:driver.version=595.91.07")
	registry := testenv.StartRegistry(t, false)
	single, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "amd64"})
	require.NoError(t, err)
	login := crane.WithAuth(&authn.Basic{Username: "ci", Password: "s3cret"})
	require.NoError(t, crane.Push(single, registry.Host+"/site/nvcr.io/nvidia/driver:595.91.07-ubuntu24.04", login))

	flags := " --image-mirror " + registry.Host + "/site"
	exits(t, 0, words("install --dry-run=server"+flags), "no registry has confirmed")
	flags += " --registry-config " + registry.Config
	var nodes []string
	for _, f := range clitest.Errors(t, exits(t, 1, words("check --format json"+flags))) {
		if f.Kind == compat.NoDriverImage {
			nodes = append(nodes, f.Nodes...)
		}
	}
	assert.Equal(t, []string{"b"}, nodes)
	exits(t, 2, words("install --yes"+flags), "arm64")
	aicr(t, "install --exclude-nodes pool=b"+flags)
}
