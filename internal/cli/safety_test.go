package cli_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/testenv"
)

const siteWithAGate = `{apiVersion: aicr/v1, kind: Site, gates: ["hardening=pending:NoSchedule"], excludeNodes: [pool=old],
  accelerated: {tolerations: ["team:NoSchedule"]}}`

var recordRef, copyRef = record.Ref("flux-system"), record.CopyRef("flux-system")

func installSite(t *testing.T) *fakeapi.Server {
	cluster := fakeCluster(t, "a pool=old "+enginetest.GPU)
	testenv.Write(t, "first.yaml", siteWithAGate)
	clitest.Run(t, 0, "install --site first.yaml")
	return cluster
}

func TestAMissingRecordIsReadFromItsCopy(t *testing.T) {
	cluster := installSite(t)
	becomeReady(cluster)
	before := clitest.Run(t, 0, "status --print-site").Out
	compared := clitest.Exec(t, "diff", "bundle")
	cluster.Remove(recordRef)
	cluster.TakeWrites()

	assert.Equal(t, before, clitest.Run(t, 0, "status --print-site").Out)
	drift := clitest.Errors(t, clitest.Run(t, 1, "status --format json"))
	require.Len(t, drift, 1)
	assert.Equal(t, []string{recordRef.String()}, drift[0].Subjects)
	assert.Equal(t, compared, clitest.Exec(t, "diff", "bundle"))
	clitest.Run(t, 2, "install --toleration b:NoSchedule")
	assert.Empty(t, cluster.TakeWrites())

	clitest.Run(t, 0, "install")
	assert.Equal(t, []string{"POST " + recordRef.String()}, cluster.TakeWrites())
	assert.Equal(t, before, clitest.Run(t, 0, "status --print-site").Out)

	cluster.Remove(recordRef)
	clitest.Run(t, 0, "uninstall --yes")
	assert.Nil(t, cluster.Get(copyRef))
	assert.Nil(t, cluster.Get(recordRef))
	clitest.Run(t, 0, "install")
}

func TestWithoutTheCopyASiteFileIsNeeded(t *testing.T) {
	cluster := installSite(t)
	cluster.Remove(recordRef)
	cluster.Remove(copyRef)
	cluster.TakeWrites()
	for _, line := range []string{
		"install bundle --yes", "install --toleration b:NoSchedule --yes", "install --dry-run=client",
		"check", "status", "status --print-site", "diff bundle", "uninstall --yes",
	} {
		assert.Contains(t, clitest.Run(t, 2, line).Stderr, "aicr import BUNDLE", line)
	}
	assert.Contains(t, clitest.Run(t, 2, "install --site first.yaml").Stderr, "--yes")
	cluster.Forbid("helmreleases")
	assert.Contains(t, clitest.Run(t, 2, "install --yes").Stderr, "aicr import BUNDLE")
	assert.Contains(t, clitest.Run(t, 2, "install --site first.yaml").Stderr, "--yes")
	cluster.Fail(nil)
	assert.Empty(t, cluster.TakeWrites())

	clitest.Run(t, 0, "install --site first.yaml --yes")
	assert.Len(t, cluster.TakeWrites(), 2, "the record and its copy")
}

func TestACopyThatIsOutOfDate(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "install")
	stale := string(values.JSON(cluster.Get(copyRef)))
	clitest.Run(t, 0, "install --toleration more:NoSchedule")
	cluster.Add(stale)
	cluster.Remove(recordRef)
	cluster.TakeWrites()
	assert.Contains(t, clitest.Run(t, 2, "install").Stderr, "gpu-operator-site")
	assert.Empty(t, cluster.TakeWrites())

	clitest.Run(t, 0, "install --toleration more:NoSchedule")
	stale = string(values.JSON(cluster.Get(copyRef)))
	clitest.Run(t, 0, "uninstall --yes")
	cluster.Add(stale)
	clitest.Run(t, 0, "install")
	assert.NotContains(t, clitest.Run(t, 0, "status --print-site").Out, "more", "a copy that has outlived its stack is not read")
}

func TestABrokenFileShowsNoPassword(t *testing.T) {
	fakeCluster(t)
	for _, value := range []string{"*hunter2hunter2", "!!int hunter2hunter2"} {
		testenv.Write(t, "site.yaml", "apiVersion: aicr/v1\nkind: Site\nvalues:\n  agent:\n    password: "+value+"\n")
		stderr := clitest.Run(t, 2, "install --site site.yaml").Stderr
		assert.Contains(t, stderr, "put it in quotes")
		assert.NotContains(t, stderr, "hunter2")
	}
}

func TestASubchartNamedSecretsHoldsNone(t *testing.T) {
	fakeCluster(t)
	flags := append(clitest.Fixture(), "--set", "agent:external-secrets.priorityClass=critical")
	assert.NotContains(t, clitest.Run(t, 0, "bundle", flags...).Stderr, "looks like a secret")
}

func TestStatusSeesAnInterruptedUninstall(t *testing.T) {
	cluster := installSite(t)
	becomeReady(cluster)
	cluster.Patch(recordRef, "metadata: {annotations: {aicr/uninstalling: 'true'}}")
	assert.Contains(t, clitest.Run(t, 1, "status").Out, "an uninstall is under way, or was interrupted")
	clitest.Run(t, 0, "install")
	clitest.Run(t, 0, "status")
}

func TestTheJSONHasWhatStandardErrorSays(t *testing.T) {
	cluster := fakeCluster(t, "a "+enginetest.GPU)
	clitest.Run(t, 0, "install")
	clitest.Run(t, 0, "bundle -o next --set gpu-operator:driver.version=590.48.01", clitest.Fixture()...)
	planned := clitest.Run(t, 0, "install next --dry-run=server --format json")
	asked := clitest.Findings(t, planned, finding.Warning)[0]
	assert.True(t, asked.NeedsConsent)
	assert.Equal(t, []string{"a"}, asked.Nodes)
	assert.Contains(t, planned.Stderr, asked.Message)

	clitest.Run(t, 0, "bundle --dynamic-tolerations all", clitest.Fixture()...)
	clitest.Run(t, 0, "install bundle --yes")
	becomeReady(cluster)
	var status struct {
		Previous struct {
			Reference   string
			Overwritten bool
		}
	}
	require.NoError(t, json.Unmarshal([]byte(clitest.Run(t, 0, "status --format json").Out), &status))
	assert.DirExists(t, status.Previous.Reference)
	assert.True(t, status.Previous.Overwritten)
	assert.Contains(t, clitest.Run(t, 0, "status").Out, "since overwritten")
}

func TestAWaitRidesOutServerErrors(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "install")
	becomeReady(cluster)
	var failures atomic.Int32
	cluster.Fail(func(r *http.Request) error {
		if strings.HasSuffix(r.URL.Path, "/clusterpolicies") && failures.Add(1) <= 5 { // more than one request's own tries
			return errors.New("etcd has no leader")
		}
		return nil
	})
	assert.Contains(t, clitest.Run(t, 0, "install --wait").Stderr, "etcd has no leader")
}

func TestTheTimeoutEndsAWaitOnAStalledServer(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "install")
	becomeReady(cluster)
	cluster.Fail(func(r *http.Request) error {
		if strings.HasSuffix(r.URL.Path, "/clusterpolicies") {
			<-r.Context().Done()
		}
		return nil
	})
	assert.Contains(t, clitest.Run(t, 2, "install --wait --timeout 1ms --request-timeout 0").Stderr, "gave up waiting after 1ms")
	assert.Contains(t, clitest.Run(t, 2, "status --request-timeout 1").Stderr, "no progress for 1s")
}

func TestConnectionFlagsThatCannotWork(t *testing.T) {
	fakeCluster(t)
	for line, want := range map[string]string{
		"status --as-group admins":        "add --as",
		"status --request-timeout soon":   "is not a time",
		"status --request-timeout=-1s":    "is not a time",
		"diff bundle bundle --as someone": "--as has no effect",
		"install --export out --as x":     "--as has no effect",
	} {
		assert.Contains(t, clitest.Run(t, 2, line).Stderr, want)
	}
}
