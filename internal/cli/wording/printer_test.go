package wording

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundler"
)

func TestText(t *testing.T) {
	nodes := []string{"a", "b", "c", "d", "e", "f", "g"}
	toleration := finding.Flag{Name: "--toleration", Value: "team=a:NoSchedule"}
	tainted := finding.Finding{Message: finding.Messagef("tainted"), Taint: toleration.Value, Fix: finding.Install(toleration)}
	tainted.Place.Bundle = fixture.Bundle(t, "", bundler.Options{})
	secrets := &redact.Secrets{}
	secrets.Collect(map[string]any{"password": "hunter2"})
	for name, c := range map[string]struct {
		printer Printer
		found   finding.Finding
		want    string
	}{
		"a list in the sentence": {found: finding.Errorf("", "on %s", nodes).OnNodes(nodes), want: "on a, b, c, d, e and 2 more"},
		"a list below it":        {found: finding.Errorf("", "100%%").OnNodes(nodes), want: "100%\nnodes: a, b, c and 4 more"},
		"a message in a message": {found: finding.Warningf("", "as %s", finding.Messagef("on %s", nodes[:2])), want: "as on a, b"},
		"a command is quoted": {
			found: finding.Errorf("", "x").WithFix(finding.Run("kubectl", "-l", "!a,b")),
			want:  "x\nfix: kubectl -l '!a,b'",
		},
		"in advice too": {
			found: finding.Errorf("", "x").WithFix(finding.Advise("run %s", finding.Command{"a b"})),
			want:  "x\nfix: run 'a b'",
		},
		"a secret is hidden": {
			printer: Printer{Secrets: secrets}, found: finding.Errorf("", "login %s failed", "hunter2"),
			want: "login (hidden) failed",
		},
		"prose wraps, and a command does not": {
			printer: Printer{Width: 8}, found: finding.Errorf("", "one two three").WithFix(finding.Install(finding.Flag{Name: "--wait"})),
			want: "one two\nthree\nfix: aicr install --wait",
		},
		"a new bundle comes first": {
			found: finding.Errorf("", "x").WithFix(finding.Fix{BundleFlags: []finding.Flag{{Name: "--dynamic", Value: "a:b"}}, Install: true}),
			want:  "x\nfix: aicr bundle --from-cluster --dynamic a:b --output bundle-open\nfix: aicr install bundle-open",
		},
		"an export's new bundle goes where Flux fetches it": {
			printer: Printer{Export: "git", Fetched: "oci://r/s@sha256:1"},
			found:   finding.Errorf("", "x").WithFix(finding.Fix{BundleFlags: []finding.Flag{{Name: "--dynamic", Value: "all"}}}),
			want: "x\nfix: aicr bundle --from-cluster --dynamic all --output oci://r/s:open-f1069ba1\n" +
				"fix: aicr install oci://r/s:open-f1069ba1 --export git\nrun it at the top of the checkout that holds git, and commit",
		},
		"kubectl gets the context": {
			printer: Printer{Flags: []finding.Flag{{Name: "--context", Value: "east"}, {Name: "-n", Value: "a"}}},
			found:   finding.Errorf("", "x").WithFix(finding.Run("kubectl", "get")),
			want:    "x\nfix: kubectl get --context east",
		},
		"helm gets it under its own name, in advice too": {
			printer: Printer{Flags: []finding.Flag{{Name: "--context", Value: "east"}}},
			found:   finding.Errorf("", "x").WithFix(finding.Advise("run %s", finding.Command{"helm", "list"})),
			want:    "x\nfix: run helm list --kube-context east",
		},
		"both commands pick the cluster": {
			printer: Printer{From: []finding.Flag{FromCluster, {Name: "-n", Value: "a"}}, Flags: []finding.Flag{{Name: "-n", Value: "a"}}},
			found:   finding.Errorf("", "x").WithFix(finding.Fix{BundleFlags: []finding.Flag{{Name: "--set", Value: "a:b=1"}}}),
			want:    "x\nfix: aicr bundle --from-cluster -n a --set a:b=1 --output bundle-open\nfix: aicr install bundle-open -n a",
		},
		"a fix repeats what was typed": {
			printer: Printer{Bundle: "my bundle", Flags: []finding.Flag{{Name: "--site", Value: "east.yaml"}}}, found: tainted,
			want: "tainted\nfix: aicr install 'my bundle' --site east.yaml --toleration team=a:NoSchedule\n" +
				"to keep it: in east.yaml, merge in these lines:\n  accelerated:\n    tolerations:\n      - team=a:NoSchedule",
		},
		"and names a flag once": {
			printer: Printer{Flags: []finding.Flag{toleration}}, found: tainted, want: "tainted\nfix: aicr install --toleration team=a:NoSchedule",
		},
		"and leaves out what it removes": {
			printer: Printer{Flags: []finding.Flag{{Name: "--node-selector", Value: "pool=a"}, {Name: "--node-selector", Value: "zone=b"}}},
			found:   finding.Errorf("", "x").WithFix(finding.Install(finding.Flag{Name: "--node-selector", Value: "pool-"})),
			want:    "x\nfix: aicr install --node-selector zone=b --node-selector pool-",
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, c.printer.Text(c.found))
		})
	}
}

func TestJSONHasWholeLists(t *testing.T) {
	nodes := []string{"a", "b", "c", "d", "e", "f", "g"}
	f := finding.Errorf("blocked", "on %s", nodes).OnNodes(nodes).
		WithFix(finding.Install(finding.Flag{Name: "--toleration", Value: "a:NoSchedule"}))
	printed := Printer{}.Print([]finding.Finding{f})
	assert.Equal(t, []Printed{{
		Kind: "blocked", Severity: finding.Error, Message: "on a, b, c, d, e and 2 more", Nodes: nodes,
		Fix: PrintedFix{InstallFlags: []string{"--toleration", "a:NoSchedule"}, Command: "aicr install --toleration a:NoSchedule"},
	}}, printed)
}

func TestBriefCountsWhatItLeavesOut(t *testing.T) {
	findings := append(slices.Repeat([]finding.Finding{finding.Errorf("many", "one")}, 100), finding.Warningf("few", "other"))
	want := append(slices.Repeat([]string{"one"}, 6), "and 94 more of the kind many; --format json has them all", "other")
	assert.Equal(t, want, Printer{}.Brief(findings))
}

func TestJSONHidesASecretInALabelOrATaint(t *testing.T) {
	printer := Printer{Secrets: &redact.Secrets{}}
	printer.Secrets.Add("hunter2")
	printed := printer.Print([]finding.Finding{{Label: "k=hunter2", Taint: "k=hunter2:NoSchedule"}})[0]
	assert.Equal(t, "k=(hidden)", printed.Label)
	assert.Equal(t, "k=(hidden):NoSchedule", printed.Taint)
}
