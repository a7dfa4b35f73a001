package cli_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

func TestFromRefuses(t *testing.T) {
	clitest.Workspace(t, "")
	assert.Contains(t, clitest.Run(t, 0, "bundle").Stderr, "leaves no toleration open")
	assert.NotContains(t, clitest.Run(t, 0, "bundle --dynamic all -o open.tgz").Stderr, "leaves no toleration open")
	const from = "--from bundle --dynamic all -o new "
	for flags, want := range map[string]string{
		from + "--recipe training":                          "--recipe has no effect",
		from + "--registry r.yaml":                          "--registry has no effect",
		from + "--nodes 3":                                  "--nodes has no effect",
		from + "--workload-gate a:NoSchedule":               "--workload-gate has no effect",
		from + "--accelerated-node-toleration a:NoSchedule": "a site adds that with aicr install",
		from + "--context east":                             "--context has no effect without --from-cluster",
		from + "--plain-http":                               "--plain-http has no effect",
		from + "--from-cluster":                             "keep one",
		from + "--dynamic al":                               "or name a set: all",
		"-n other":                                          "--namespace has no effect without --from-cluster",
		"--from bundle -o new":                              "nothing says what to open",
		"--from bundle --dynamic all":                       "over the one that it is made from",
		"--from open.tgz --dynamic all -o open.tgz":         "over the one that it is made from",
		"--from open.tgz --dynamic all -o new":              "the flags have no effect",
		"--from missing --dynamic all -o new":               "bundle missing",
		"--from-cluster --dynamic all -o new":               "kubeconfig",
	} {
		assert.Contains(t, clitest.Run(t, 2, "bundle "+flags).Stderr, want, flags)
	}
	assert.NoDirExists(t, "new")
}

// paste runs the two commands that an error prints.
func paste(t *testing.T, refused clitest.Result) (commands []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(`fix: (aicr .*)`).FindAllStringSubmatch(refused.Stderr, -1) {
		commands = append(commands, match[1])
		clitest.Run(t, 0, "", shellWords(t, match[1])[1:]...)
	}
	require.Len(t, commands, 2, refused.Stderr)
	return commands
}

func TestOneNewBundleTakesAllThatHadNowhereToGo(t *testing.T) {
	clitest.Workspace(t, "")
	clitest.Run(t, 0, "bundle", clitest.Fixture()...)
	commands := paste(t, clitest.Run(t, 2, "install --export out --toleration a:NoSchedule --gpu-client agent --set ag:size=1",
		"--set", "gpu-operator:driver.image=it's"))
	assert.Equal(t, "aicr bundle --from ./bundle --dynamic-tolerations accelerated --dynamic gpu-operator:driver.image "+
		"--dynamic agent:size --dynamic agent:node.nodeSelector --output bundle-open", commands[0])
	assert.Contains(t, testenv.Read(t, "out/site.yaml"), "it's")

	commands = paste(t, clitest.Run(t, 2, "install bundle-open --system-toleration b:NoSchedule --dry-run=client"))
	assert.Equal(t, "aicr install bundle-open-2 --dry-run=client --system-toleration b:NoSchedule", commands[1])
}

func TestTheWayOutStartsFromTheBundleThatWasExported(t *testing.T) {
	clitest.Workspace(t, "")
	tag := clitest.Registry(t) + "/stack:1"
	clitest.Run(t, 0, "bundle --output "+tag)
	clitest.Run(t, 0, "install --export out "+tag)
	commands := paste(t, clitest.Run(t, 2, "install --export out --toleration a:NoSchedule --plain-http"))
	assert.Regexp(t, `^aicr bundle --from oci://\S+@sha256:\w+ --plain-http=true --dynamic gpu-operator:`, commands[0])
	assert.Regexp(t, `^aicr install oci://\S+/stack:open-\w{8} --export out --plain-http=true --toleration a:NoSchedule$`, commands[1])

	// Helm's export holds all that it needs, so its new bundle can be a folder.
	commands = paste(t, clitest.Run(t, 2, "install --export helm --deployer helm --toleration a:NoSchedule --plain-http "+tag))
	assert.Equal(t, "aicr install bundle-open --deployer helm --export helm --toleration a:NoSchedule", commands[1])
}

func TestTheWayOutStartsFromAnExportsRecord(t *testing.T) {
	clitest.Workspace(t, "")
	clitest.Run(t, 0, "bundle --output elsewhere")
	assert.Contains(t, clitest.Run(t, 0, "install elsewhere --export out").Stderr, "out holds no earlier export")
	require.NoError(t, os.RemoveAll("elsewhere"))
	commands := paste(t, clitest.Run(t, 2, "install --export out --toleration a:NoSchedule"))
	assert.Regexp(t, `^aicr bundle --from out --dynamic`, commands[0])
	assert.Contains(t, testenv.Read(t, "out/site.yaml"), "a:NoSchedule")
}

func TestAnExportRemembersThatItsRegistryHasNoTLS(t *testing.T) {
	clitest.Workspace(t, "")
	tag := strings.Replace(clitest.Registry(t), "localhost", "127.0.0.1", 1) + "/stack:1"
	clitest.Run(t, 0, "bundle --dynamic all --plain-http --output "+tag)
	clitest.Run(t, 0, "install --export out --plain-http "+tag)
	assert.NotContains(t, clitest.Run(t, 0, "install --export out --toleration a:NoSchedule").Stderr, "no earlier export")
	assert.Contains(t, testenv.Read(t, "out/source.yaml"), "insecure: true")
}

func TestTheWayOutPrintsNoSecret(t *testing.T) {
	clitest.Workspace(t, "")
	clitest.Run(t, 0, "bundle")
	refused := clitest.Run(t, 2, "install --export out --set gpu-operator:admin.password=hunter22")
	assert.NotContains(t, refused.Stderr, "hunter22")
	assert.Contains(t, refused.Stderr, "add again what is left out for its secret: --set gpu-operator:admin.password")
}
