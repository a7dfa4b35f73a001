package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/testenv"
)

const (
	optionalSkyhook = "{name: skyhook-operator, optional: true}, {name: agent, dependsOn: [gpu-operator]}"
	secretAndLess   = " --disable skyhook-operator --set-secret agent:password=login/word"
)

var releaseCRD = object.Ref{
	APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "helmreleases.helm.toolkit.fluxcd.io",
}

func (c *cluster) createLogin(namespace, word string) {
	c.kubectl("delete", "secret", "login", "--namespace", namespace, "--ignore-not-found")
	c.kubectl("create", "secret", "generic", "login", "--namespace", namespace, "--from-literal", "word="+word)
}

// hasSecretAndLess checks what secretAndLess asks for.
func (c *cluster) hasSecretAndLess(password string) {
	c.t.Helper()
	assert.Contains(c.t, testenv.Run(c.t, "helm", "get", "values", "agent", "--namespace", "agent"), "password: "+password+"\n")
	assert.NotContains(c.t, testenv.Run(c.t, "helm", "list", "--all-namespaces"), "skyhook")
	assert.Nil(c.t, c.get(object.Namespace.In("", "skyhook")))
	assert.NotContains(c.t, c.kubectl("get", "configmaps", "--all-namespaces", "--output", "yaml"), password)
}

func TestADisabledComponentAndAValueFromASecret(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	c.startSimulatedOperator()
	c.addNode("system", amd64)
	build(t, "bundle", optionalSkyhook, "--dynamic", "agent:password")

	exits(t, 1, words("check"+secretAndLess), "until there is a Secret")
	c.createLogin(flux.DefaultNamespace, "open,sesame")
	if !flux.HasLiteral(c.get(releaseCRD)) {
		exits(t, 1, words("check"+secretAndLess), "Flux would misread")
		exits(t, 2, words("install"+secretAndLess), "Flux would misread")
		c.createLogin(flux.DefaultNamespace, `open\,sesame`)
	}
	aicr(t, "install --wait"+secretAndLess)
	c.hasSecretAndLess("open,sesame")
	c.statusSays(0, "--set-secret agent:password=login/word")

	aicr(t, "install --wait --disable skyhook-operator- --set-secret agent:password-")
	assert.NotContains(t, testenv.Run(t, "helm", "get", "values", "agent", "--namespace", "agent"), "sesame")
	aicr(t, "install --disable skyhook-operator")
	assert.NotNil(t, c.release("skyhook-operator"), "only --prune uninstalls")
	aicr(t, "install --prune --yes --wait")
	assert.Nil(t, c.release("skyhook-operator"))
}

func TestADisabledComponentAndAValueFromASecretUnderGitOps(t *testing.T) {
	t.Parallel()
	g := gitOpsCluster(t)
	g.createLogin(flux.DefaultNamespace, "sesame")
	build(t, g.reference(), optionalSkyhook, "--dynamic", "agent:password")
	g.kubectl("delete", "node", "gated")
	aicr(t, "install --export git --toleration reserved-by:NoSchedule,dedicated:NoSchedule "+g.reference()+secretAndLess)
	g.commit()
	g.statusSays(0)
	g.hasSecretAndLess("sesame")
	exits(t, 2, words("install --export argo --deployer argocd "+g.reference()+secretAndLess), "cannot read a value from one")
}

func TestADisabledComponentAndAValueFromASecretUnderPlainHelm(t *testing.T) {
	t.Parallel()
	c := bareCluster(t)
	c.startKubernetes()
	c.startSimulatedOperator()
	c.addNode("system", amd64)
	build(t, "bundle", optionalSkyhook, "--dynamic", "agent:password")
	aicr(t, "install --export helm --deployer helm"+secretAndLess)
	c.kubectl("create", "namespace", "agent")
	c.createLogin("agent", "open,sesame")
	testenv.Run(t, "sh", "helm/install.sh")
	c.hasSecretAndLess("open,sesame")
	c.statusSays(0)
}

func TestFluxTakesASecretsTextLiterallyAndItsErrorShowsNone(t *testing.T) {
	t.Parallel()
	testenv.External(t, "AICR_FLUX_DIR", "Flux's controllers")
	c := liveCluster(t)
	if !flux.HasLiteral(c.get(releaseCRD)) {
		t.Skip("needs the helm-controller of Flux 2.9")
	}
	c.startSimulatedOperator()
	c.addNode("system", amd64)
	build(t, "bundle", optionalSkyhook, "--dynamic", "agent:password")
	c.createLogin(flux.DefaultNamespace, "12345678")
	aicr(t, "install --wait"+secretAndLess)
	c.hasSecretAndLess(`"12345678"`)
	c.statusSays(0)

	c.createLogin(flux.DefaultNamespace, "open,sesame")
	c.kubectl("patch", "helmrelease", "agent", "--namespace", flux.DefaultNamespace, "--type", "json",
		"--patch", `[{"op": "remove", "path": "/spec/valuesFrom/2/literal"}]`)
	assert.NotContains(t, c.statusSays(1, "its text cannot be parsed", "Flux would misread"), "sesame")
	assert.Contains(t, c.kubectl("get", "helmrelease", "agent", "--namespace", flux.DefaultNamespace, "--output", "yaml"), "sesame")

	aicr(t, "install --wait")
	c.hasSecretAndLess("open,sesame")
	c.statusSays(0)
}
