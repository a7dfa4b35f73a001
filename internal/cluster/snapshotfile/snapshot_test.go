package snapshotfile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/internal/test/enginetest"
)

func sample(t *testing.T) *Snapshot {
	t.Helper()
	s := &Snapshot{Summary: Summary{Taken: time.Unix(1e9, 0).UTC(), Version: "v1.34.0", APIs: []string{"v1/Node", "v1/Pod", "v1/Secret"}}}
	s.Features = map[string]bool{"On": true, "Off": false}
	s.Holds = []Scope{Scope(object.Node), Scope(object.Pod.In("gpu", "")), Scope(object.Secret), Scope(object.Secret.In("gpu", "private"))}
	s.Lacks = []Gap{{Scope(object.Pod), "it was refused"}, {Scope(object.Pod.In("gpu", "withheld")), "it is left out"}}
	for _, name := range []string{"a", "b"} {
		s.Nodes = append(s.Nodes, enginetest.As[corev1.Node](t, enginetest.Object(t,
			`{apiVersion: v1, kind: Node, metadata: {name: `+name+`, labels: {empty: "", switch: "no", number: "007"}}}`)))
	}
	s.Pods = append(s.Pods, enginetest.As[corev1.Pod](t, enginetest.Object(t, `{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: gpu},
		spec: {volumes: [{name: v, emptyDir: {}}]}, status: {containerStatuses: [{name: c, state: {running: {}}}]}}`)))
	s.Objects = append(s.Objects, enginetest.Object(t,
		"{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: {}}}"))
	s.Releases = []helm.Release{{
		Name: "r", Namespace: "gpu", StoredIn: "flux", HasDigest: true, Values: values.Map{"a": int64(1), "gone": nil},
		Saved: &helm.Saved{FromSecrets: []values.Path{{"a.b", "c"}}},
	}}
	s.Secrets = []SecretKeys{{Metadata: object.Object{"name": "private", "namespace": "gpu"}, Keys: []string{"a"}}}
	s.Logs = map[kube.LogRef]string{
		{Namespace: "gpu", Pod: "p", Container: "c"}:                 "items:\n- kind: List\n\n  # no comment\n---\n",
		{Namespace: "gpu", Pod: "p", Container: "c", Previous: true}: " \tindented\u00a0\n\n",
	}
	return s
}

func TestASnapshotReadsAsItWasWritten(t *testing.T) {
	t.Parallel()
	want := sample(t)
	crlf := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) }
	utf16 := func(data []byte) []byte {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf(data))
		require.NoError(t, err)
		return encoded
	}
	var tree values.Map
	require.NoError(t, yamlfile.Reader{Exact: true}.Decode(want.JSON(), &tree))
	for name, data := range map[string][]byte{
		"YAML":              want.YAML(),
		"JSON":              want.JSON(),
		"CRLF":              crlf(want.YAML()),
		"a byte-order mark": append([]byte("\ufeff"), want.YAML()...),
		"YAML in UTF-16":    utf16(want.YAML()),
		"JSON in UTF-16":    utf16(want.JSON()),
		"comments":          slices.Concat([]byte("# from east\n---\n"), bytes.ReplaceAll(want.YAML(), []byte("\n- "), []byte("\n# next\n- "))),
		"indented items":    yamlfile.Marshal(tree),
		"flow style":        append(want.JSON(), "# YAML\n"...),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := parse("f", data)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
}

func TestTheOrderOfReadingDoesNotShow(t *testing.T) {
	t.Parallel()
	reversed := sample(t)
	slices.Reverse(reversed.Nodes)
	slices.Reverse(reversed.Holds)
	slices.Reverse(reversed.Lacks)
	assert.Equal(t, string(sample(t).YAML()), string(reversed.YAML()))
}

func TestASnapshotThatWasCutOffAnywhereIsRefused(t *testing.T) {
	t.Parallel()
	for _, whole := range [][]byte{sample(t).YAML(), sample(t).JSON()} {
		for length := range len(whole) - 1 {
			_, err := parse("f", whole[:length])
			require.Error(t, err, "%s", whole[:length])
		}
	}
}

func TestBadFiles(t *testing.T) {
	t.Parallel()
	whole := string(sample(t).YAML())
	edited := func(from, to string) string { return strings.Replace(whole, from, to, 1) }
	lineOfPod := strings.Count(whole[:strings.Index(whole, "\n  kind: Pod\n")], "\n") + 2
	for _, c := range []struct{ name, text, want string }{
		{"empty", "", "f is empty"},
		{"not text", "\x1f\x8b\x00", "not UTF-8"},
		{"a site", "apiVersion: aicr/v1\nkind: Site\n", `its kind is "Site"`},
		{"pods", "kind: List\nitems:\n- {kind: Pod}\n", "its first item must be of the kind Snapshot"},
		{"nodes", "kind: List\nitems:\n- {kind: Node}\n", ErrOnlyNodes.Error()},
		{"cut off", strings.TrimSuffix(whole, "kind: List\n"), "was cut off"},
		{"cut-off JSON", string(sample(t).JSON()[:200]), "was cut off"},
		{"another version", edited("aicr/v1", "aicr/v2"), "upgrade aicr"},
		{"a newer one", edited("  taken:", "  requires: [later]\n  later: 1\n  taken:"), "upgrade aicr"},
		{"no time", regexp.MustCompile(`  taken:.*\n`).ReplaceAllString(whole, ""), "needs taken"},
		{"an item without a name", edited("    name: b\n", ""), "needs apiVersion, kind and metadata.name"},
		{"a node twice", edited("    name: b\n", "    name: a\n"), "the Node a is there twice"},
		{"a wrong type", edited(`switch: "no"`, "switch: [a]"), "f: item 4"},
		{"bad YAML", edited("\n  kind: Pod\n", "\n  kind: Pod: a\n"), fmt.Sprintf("f:%d:", lineOfPod)},
		{"two snapshots", whole + "---\n" + whole, "a second document"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			_, err := parse("f", []byte(c.text))
			assert.ErrorContains(t, err, c.want)
		})
	}
}

func TestAFeatureGateIsKnownOnlyIfItWasSaved(t *testing.T) {
	t.Parallel()
	for gate, want := range map[string][2]bool{"On": {true, true}, "Off": {false, true}, "Other": {false, false}} {
		enabled, known := sample(t).Client("f").FeatureEnabled(t.Context(), gate)
		assert.Equal(t, want, [2]bool{enabled, known}, gate)
	}
}

func TestOnlyWhatWasReadCountsAsAbsent(t *testing.T) {
	t.Parallel()
	saved := sample(t).saved("f")
	for ref, want := range map[object.Ref]string{
		object.Node.In("", "gone"):          "",
		object.Pod.In("gpu", ""):            "",
		object.Pod.In("gpu", "gone"):        "",
		object.Pod.In("gpu", "withheld"):    "it is left out",
		object.Pod:                          "it was refused",
		object.Pod.In("ml", "p"):            "it was refused",
		object.Secret.In("gpu", ""):         "",
		object.Secret.In("gpu", "private"):  "",
		object.Secret.In("gpu", "other"):    "f does not hold that",
		object.DaemonSet.In("not", "known"): "",
	} {
		if err := saved.Lacks(ref); want == "" {
			assert.NoError(t, err, ref)
		} else {
			assert.ErrorContains(t, err, want, ref)
		}
	}
}
