package siteedit_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/site"
)

// parse reads "--NAME ARG --NAME ARG".
func parse(line string) *siteedit.Flags {
	flags := &siteedit.Flags{}
	for _, flag := range strings.Split(" "+line, " --")[1:] {
		name, arg, _ := strings.Cut(flag, " ")
		flags.Add(name, arg)
	}
	return flags
}

// apply runs each line on what the one before left, starting from an empty site.
func apply(t *testing.T, b *bundle.Bundle, lines ...string) siteedit.Recorded {
	t.Helper()
	var recorded siteedit.Recorded
	for _, line := range lines {
		result, err := parse(line).Apply(recorded, b)
		require.NoError(t, err, line)
		recorded = result.Recorded
	}
	return recorded
}

func text(entries []siteedit.Entry) string { return strings.Join(siteedit.Strings(entries), " ") }

func agentBundle(t *testing.T) *bundle.Bundle {
	opts := fixture.Open("agent:list")
	opts.SetJSON = []string{"agent:list=[1,2]"}
	return fixture.Bundle(t, fixture.Agent, opts)
}

func TestEveryFlagAddsListsAndRemoves(t *testing.T) {
	t.Parallel()
	b := agentBundle(t)
	file := "ag:" + testenv.Write(t, filepath.Join(t.TempDir(), "values.yaml"), "a: {b: 1}")
	job := testenv.Path("testdata", "formats", "v1-test", "job.yaml")
	examples := map[string]struct{ arg, listed, removal string }{
		"values":               {file, "--set agent:a.b", "--values " + file + "-"},
		"test":                 {job, "--test cuda-sample@8a9328", "--test cuda-sample-"},
		"platform":             {"k3s", "--platform k3s", "--platform k3s-"},
		"toleration":           {"a=1:NoSchedule", "--toleration a=1:NoSchedule", "--toleration a-"},
		"system-toleration":    {"a:NoExecute", "--system-toleration a:NoExecute", "--system-toleration a:NoExecute-"},
		"node-selector":        {"pool=a", "--node-selector pool=a", "--node-selector pool-"},
		"system-node-selector": {"pool=a", "--system-node-selector pool=a", "--system-node-selector pool=a-"},
		"set":                  {"ag:a.b=1", "--set agent:a.b", "--unset ag:a.b"},
		"set-string":           {"agent:a=1", "--set agent:a", "--unset agent:a"},
		"set-json":             {`agent:a={"b":1}`, "--set agent:a.b", "--unset agent:a"},
		"set-secret":           {"ag:a=s/k", "--set-secret agent:a=s/k", "--set-secret ag:a-"},
		"allow-secret":         {"ag:a", "--allow-secret agent:a", "--allow-secret ag:a-"},
		"image-mirror":         {"oci://m.io/p/", "--image-mirror m.io/p", "--image-mirror m.io/p-"},
		"pull-secret":          {"pull", "--pull-secret pull", "--pull-secret pull-"},
		"disable":              {"ag", "--disable agent", "--disable ag-"},
		"gpu-client":           {"ds/ns/name", "--gpu-client daemonset/ns/name", "--gpu-client DaemonSets.apps/ns/name-"},
		"deploy-selector":      {"ag=nvidia.com/gpu.deploy.dcgm", "--deploy-selector agent=dcgm", "--deploy-selector ag=dcgm-"},
		"exclude-nodes":        {"pool in (b, a)", "--exclude-nodes pool in (a,b)", "--exclude-nodes pool in (a, b)-"},
		"driver":               {"b==2, a=1:580.1", "--driver a=1,b=2:580.1", "--driver b=2,a=1-"},
		"share":                {"b=2, a=1: time-slicing=04", "--share a=1,b=2:time-slicing=4", "--share b=2,a=1:time-slicing=4-"},
		"deploy-label":         {"pool=a:driver=false", "--deploy-label pool=a:driver=false", "--deploy-label pool=a:driver-"},
	}
	for _, flag := range siteedit.Table() {
		if flag.Name == "unset" || flag.Switch { // the one only removes, and the other takes no entries
			continue
		}
		t.Run(flag.Name, func(t *testing.T) {
			c, found := examples[flag.Name]
			require.True(t, found, "add an example of the flag")
			addition := "--" + flag.Name + " " + c.arg
			assert.Equal(t, c.listed, text(siteedit.Entries(apply(t, b, addition, addition).Site)))

			removed := apply(t, b, addition, c.removal, c.removal, "")
			assert.Empty(t, siteedit.Entries(removed.Site))
			assert.Equal(t, c.removal, text(removed.Removed))
			assert.Equal(t, flag.Name == "exclude-nodes" || flag.Name == "deploy-label", len(removed.Removed.NodeSelectors()) > 0)

			_, err := parse(c.removal).Apply(siteedit.Recorded{}, b)
			assert.ErrorContains(t, err, c.removal+" removes nothing")
		})
	}
}

func TestEnforceStaysUntilItIsTurnedOff(t *testing.T) {
	t.Parallel()
	b := agentBundle(t)
	entries := siteedit.Entries(apply(t, b, "--enforce true", "").Site)
	require.Len(t, entries, 1)
	assert.Equal(t, "--enforce", entries[0].Quoted())
	assert.Empty(t, siteedit.Entries(apply(t, b, "--enforce true", "--enforce false").Site))
}

func TestFlagsTogether(t *testing.T) {
	t.Parallel()
	b := agentBundle(t)
	for _, c := range []struct {
		name                string
		before, flags, want string
	}{
		{"a list", "", "--node-selector a=1, b=2", "--node-selector a=1 --node-selector b=2"},
		{"removals come first", "--node-selector a=1", "--node-selector a=2 --node-selector a-", "--node-selector a=2"},
		{"a later run wins", "--deploy-label a:dcgm=true", "--deploy-label a:dcgm=false", "--deploy-label a:dcgm=false"},
		{"an alias is removed", "--gpu-client agent", "--gpu-client ag-", ""},
		{"the site's own list", "--set-json agent:list=[3]", "--set agent:list[0]=4", "--set agent:list"},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.want, text(siteedit.Entries(apply(t, b, c.before, c.flags).Site)))
		})
	}
}

func TestSetFlagsApplyInHelmsOrder(t *testing.T) {
	t.Parallel()
	recorded := apply(t, agentBundle(t), "--set-string agent:a=1 --set agent:a=2,b=2 --set-json agent:b=3 --set-json agent:c=true")
	assert.Equal(t, map[string]any{"a": "1", "b": int64(2), "c": true}, recorded.Site.Values["agent"])
}

func TestBadFlags(t *testing.T) {
	t.Parallel()
	b := agentBundle(t)
	recorded := apply(t, b, "--node-selector pool=a --deploy-selector agent=dcgm --deploy-label a:dcgm=true --set agent:a=1")
	for _, tc := range []struct{ flags, want string }{
		{"--toleration a:Never", "--toleration a:Never: "},
		{"--toleration a:NoSchedule-", "a baked entry needs a new bundle"},
		{"--node-selector a", "--node-selector a: "},
		{"--node-selector pool=b-", "it has: pool=a"},
		{"--node-selector a=1,a=2", "a=2 contradicts --node-selector a=1"},
		{"--node-selector pool=a,pool=a-", "pool=a contradicts --node-selector pool=a-"},
		{"--unset agent:b", "it has: agent:a"},
		{"--unset a", "write it as COMPONENT:PATH"},
		{"--unset agent:a..b", "--unset agent:a..b: "},
		{"--set absent:a=1", "--set absent:a: "},
		{"--set agent:list[0]=3", "would drop the bundle's other entries"},
		{"--gpu-client absent", "as KIND/NAMESPACE/NAME"},
		{"--gpu-client a/b", "names no workload"},
		{"--gpu-client a/b-", "names no workload"},
		{"--deploy-selector agent", "write it as COMPONENT=OPERAND"},
		{"--deploy-selector absent=dcgm", "--deploy-selector absent=dcgm: "},
		{"--deploy-selector agent=driver-", "it has: agent=dcgm"},
		{"--exclude-nodes a in", "is not a label selector"},
		{"--exclude-nodes a in-", "is not a label selector"},
		{"--deploy-label a:dcgm", "write it as SELECTOR:OPERAND=true"},
		{"--deploy-label a:dcgm=no-", "write it as SELECTOR:OPERAND=true"},
		{"--deploy-label :dcgm=true", "an empty selector"},
		{"--deploy-label a:dcgm=false-", "it has: a:dcgm=true"},
		{"--deploy-label b:gfd=true --deploy-label b:gfd=false", "contradicts"},
	} {
		t.Run(tc.flags, func(t *testing.T) {
			_, err := parse(tc.flags).Apply(recorded, b)
			assert.ErrorContains(t, err, tc.want)
		})
	}
}

func TestASiteFileReplacesTheRecordedSite(t *testing.T) {
	t.Parallel()
	b := agentBundle(t)
	recorded := apply(t, b, "--toleration a:NoSchedule --set agent:a=1")
	for _, c := range []struct {
		name                 string
		file, flags, dropped string
	}{
		{"what it lacks is dropped", "", "", "--toleration a:NoSchedule --set agent:a"},
		{"a named removal is not", "", "--toleration a- --unset agent:a", ""},
		{"flags add to it", "", "--toleration a:NoSchedule", "--set agent:a"},
		{"its aliases are the entries", "values: {ag: {a: 2}}", "", "--toleration a:NoSchedule"},
	} {
		t.Run(c.name, func(t *testing.T) {
			flags := parse(c.flags)
			flags.Files = []string{testenv.Write(t, filepath.Join(t.TempDir(), "site.yaml"), fixture.SiteFile(c.file))}
			result, err := flags.Apply(recorded, b)
			require.NoError(t, err)
			assert.Equal(t, c.dropped, text(result.Dropped))
		})
	}
}

func TestASiteFileIsReadOnce(t *testing.T) {
	t.Parallel()
	b := agentBundle(t)
	flags := &siteedit.Flags{Files: []string{filepath.Join(t.TempDir(), "site.yaml")}}
	_, err := flags.Apply(siteedit.Recorded{}, b)
	require.ErrorContains(t, err, "site.yaml")
	for _, content := range []string{fixture.SiteFile("excludeNodes: [old]"), ""} {
		testenv.Write(t, flags.Files[0], content)
		result, err := flags.Apply(siteedit.Recorded{}, b)
		require.NoError(t, err)
		assert.Equal(t, []string{"old"}, result.Site.ExcludeNodes)
	}
}

func TestAGateOutlivesTheBundleThatHadIt(t *testing.T) {
	t.Parallel()
	gate := fixture.Site(t, "gates: [raw=yes:NoSchedule]").Gates[0]
	recorded := apply(t, fixture.Bundle(t, "", bundler.Options{WorkloadGate: &gate}), "")
	require.Empty(t, recorded.Site.Gates)
	result, err := parse("").Apply(recorded, fixture.Bundle(t, "", bundler.Options{}))
	require.NoError(t, err)
	assert.Equal(t, "gate raw=yes:NoSchedule", text(siteedit.Entries(result.Site)))
}

func TestALaterWayOfSharingReplacesAPoolsEarlierOne(t *testing.T) {
	t.Parallel()
	want := []site.Share{{Nodes: "a", MIG: "all-balanced"}}
	assert.Equal(t, want, apply(t, agentBundle(t), "--share a:time-slicing=2", "--share a:mig=all-balanced").Site.Sharing)
	layered, err := siteedit.Layer(site.Site{Sharing: []site.Share{{Nodes: "a", TimeSlicing: 2}}}, site.Site{Sharing: want})
	require.NoError(t, err)
	assert.Equal(t, want, layered.Sharing)
}
