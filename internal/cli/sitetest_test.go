package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/requires"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/testenv"
)

func frozenTest(t *testing.T, name string) string {
	return testenv.Read(t, testenv.Path("testdata", "formats", "v1-test", name))
}

func TestASitesTestIsStoredUntilItIsRemoved(t *testing.T) {
	cluster := fakeCluster(t, "a "+enginetest.GPU)
	job := frozenTest(t, "job.yaml")
	testenv.Write(t, "job.yaml", job)
	testenv.Write(t, "other.yaml", strings.Replace(job, "600", "60", 1))
	clitest.Run(t, 0, "bundle", clitest.Fixture()...)
	clitest.Run(t, 0, "install --test job.yaml")
	clitest.Run(t, 0, "bundle --from-cluster --dynamic drivers --dynamic images -o reopened")
	clitest.Run(t, 0, "install reopened")

	recorded, err := record.Decode(cluster.Get(record.Ref(flux.DefaultNamespace)))
	require.NoError(t, err)
	assert.Equal(t, requires.List{requires.Test}, recorded.Requires)
	assert.YAMLEq(t, frozenTest(t, "site.yaml"), clitest.Run(t, 0, "status --print-site").Out)
	assert.Contains(t, clitest.Exec(t, "status").Out, "--test cuda-sample@")
	clitest.Run(t, 0, "snapshot -o cluster.yaml")
	clitest.Run(t, 0, "diff reopened --snapshot cluster.yaml --test job.yaml")
	assert.Contains(t, clitest.Run(t, 1, "diff reopened --snapshot cluster.yaml --test other.yaml").Out, "--test cuda-sample@")

	clitest.Run(t, 0, "install reopened --test cuda-sample-")
	assert.NotContains(t, clitest.Run(t, 0, "status --print-site").Out, "test:")

	for _, deployer := range []string{"flux", "argocd", "helm"} {
		export := "install bundle --export " + deployer + " --deployer " + deployer
		clitest.Run(t, 0, export+" --test job.yaml")
		clitest.Run(t, 0, export)
		assert.YAMLEq(t, frozenTest(t, "site.yaml"), testenv.Read(t, deployer+"/site.yaml"))
	}
}

func TestASecretInASitesTestIsRefusedOrHidden(t *testing.T) {
	fakeCluster(t, "a "+enginetest.GPU)
	testenv.Write(t, "job.yaml", strings.Replace(frozenTest(t, "job.yaml"), `SIZE, value: "007"`, "API_KEY, value: planted4711", 1))
	clitest.Run(t, 0, "bundle", clitest.Fixture()...)
	refused := clitest.Run(t, 2, "install --test job.yaml").String()
	assert.NotContains(t, refused, "planted")
	assert.Contains(t, refused, "secretKeyRef")

	clitest.Run(t, 0, printedAfter(t, refused, "fix: aicr "))
	assert.Contains(t, clitest.Run(t, 0, "snapshot -o cluster.yaml").String(), "test:spec.template.spec.containers")
	assertNothingPlanted(t)
	clitest.Run(t, 0, "install --test job.yaml-")
	assert.NotContains(t, clitest.Run(t, 0, "status --print-site").Out, "allowSecrets")
}
