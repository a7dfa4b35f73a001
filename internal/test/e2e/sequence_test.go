package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

// sequence is one seeded run of commands, and what the user has asked for so far.
type sequence struct {
	*cluster
	wire   *wire
	random *rand.Rand
	bundle string
	log    []string
	// entries were added by a command that succeeded, and nobody has asked for their removal since.
	entries map[string]bool
	// excluded are the pools whose node has had its label since then.
	excluded map[string]bool
}

const (
	ownGate      = "hardening=pending:NoSchedule"
	ownGateEntry = "gate " + ownGate
)

var sequenceEntries = []string{
	"--toleration team:NoSchedule", "--system-toleration infra:NoSchedule", "--toleration hardening:NoSchedule",
	"--exclude-nodes pool=a", "--exclude-nodes pool=b", "--gpu-client daemonset/default/gpu-health",
}

// run kills one command in four, and reports whether this one succeeded.
func (s *sequence) run(line string) bool {
	limit := -1
	if s.random.IntN(4) == 0 {
		limit = s.random.IntN(8)
	}
	r := s.wire.run(s.t, limit, line)
	s.log = append(s.log, fmt.Sprintf("%s (limit %d): exit %d", line, limit, r.Status))
	return r.Status == 0
}

func (s *sequence) install(flags string) bool {
	ok := s.run("install " + s.bundle + " " + flags)
	for _, pool := range []string{"a", "b"} {
		s.excluded[pool] = s.excluded[pool] || ok && (s.entries["--exclude-nodes pool="+pool] || flags == "--exclude-nodes pool="+pool)
	}
	return ok
}

// shownSite is the one that status prints, which is empty where nothing is installed.
func (s *sequence) shownSite() site.Site {
	r := clitest.Exec(s.t, "status", "--print-site")
	if r.Status != 0 {
		require.Contains(s.t, r.Stderr, "no record")
		return site.Site{}
	}
	shown, err := site.Parse("site", []byte(r.Out))
	require.NoError(s.t, err)
	return shown
}

func (s *sequence) step() {
	entry := sequenceEntries[s.random.IntN(len(sequenceEntries))]
	switch roll := s.random.IntN(20); {
	case roll < 7:
		s.entries[entry] = s.install(entry) || s.entries[entry]
	case roll < 9:
		delete(s.entries, entry)
		delete(s.excluded, strings.TrimPrefix(entry, "--exclude-nodes pool="))
		s.install(entry + "-")
	case roll < 11:
		s.bundle = []string{"a", "b"}[s.random.IntN(2)]
		s.install("--prune --yes")
	case roll < 13: // also the way back from a deleted record
		shown := s.shownSite()
		taint, err := scheduling.ParseTaint(ownGate)
		require.NoError(s.t, err)
		if !slices.Contains(siteedit.Strings(siteedit.Entries(shown)), "--toleration hardening:NoSchedule") {
			shown.Gates = scheduling.Gates{taint}
		}
		testenv.Write(s.t, "site.yaml", string(shown.Marshal()))
		s.entries[ownGateEntry] = s.install("--site site.yaml") && len(shown.Gates) > 0 || s.entries[ownGateEntry]
	case roll < 14:
		if s.get(record.Ref(flux.DefaultNamespace)) != nil || s.get(record.CopyRef(flux.DefaultNamespace)) != nil {
			clear(s.entries)
			clear(s.excluded)
		}
		s.run("uninstall --yes")
	case roll < 18:
		s.run([]string{"install agent-only", "install a", "uninstall"}[s.random.IntN(3)] + " -n other --yes")
	default:
		s.log = append(s.log, "delete the record")
		require.NoError(s.t, s.api.Delete(s.t.Context(), record.Ref(flux.DefaultNamespace)))
	}
}

func (s *sequence) checkInvariants() {
	history := strings.Join(s.log, "\n")
	shown := siteedit.Strings(siteedit.Entries(s.shownSite()))
	for entry, asked := range s.entries {
		require.True(s.t, !asked || slices.Contains(shown, entry), "%s is lost after:\n%s", entry, history)
	}
	for pool, excluded := range s.excluded {
		require.True(s.t, !excluded || s.nodeLabels(pool)[gpuoperator.OperandsLabel] == "false", "%s is released after:\n%s", pool, history)
	}
	gates := scheduling.Gates{}
	if s.entries[ownGateEntry] {
		gates = s.shownSite().Gates
	}
	for _, release := range s.list(flux.HelmRelease.In(flux.DefaultNamespace, ""), "") {
		configMaps := map[object.Ref]object.Object{}
		for _, ref := range flux.ValuesMaps(flux.DefaultNamespace, release.Name()) {
			configMaps[ref] = s.get(ref)
		}
		tree, err := flux.ReleaseValues(release, configMaps)
		require.NoError(s.t, err)
		for _, path := range values.Leaves(tree) {
			if list, _ := values.Get(tree, path); path[len(path)-1] == "tolerations" {
				tolerations, err := componentspec.ReadTolerations(list)
				require.NoError(s.t, errors.Join(err, gates.Check(tolerations...)), "%s after:\n%s", path, history)
			}
		}
	}
}

func TestNoSequenceOfCommandsLosesASite(t *testing.T) {
	t.Parallel()
	const (
		seeds = 6
		steps = 40
	)
	c := quietCluster(t)
	c.kubectl("create", "namespace", "other")
	for seed := range uint64(seeds) {
		c.subtest(fmt.Sprint("seed ", seed), func(t *testing.T, c *cluster) {
			c.deleteAll("other", object.ConfigMap, flux.HelmRelease, flux.HelmRepository)
			c.deleteAll("default", object.DaemonSet)
			c.apply(string(values.JSON(daemonSet("default", "gpu-health", nil))))
			for _, pool := range []string{"a", "b", "c"} {
				c.addNode(pool, append(labelled, "pool="+pool)...)
			}
			build(t, "a", "")
			build(t, "b", bumped+","+withAgent)
			build(t, "agent-only", "{name: gpu-operator, enabled: false},{name: agent}")
			s := &sequence{
				cluster: c, wire: c.wire(), random: rand.New(rand.NewPCG(seed, 0)), bundle: "a",
				entries: map[string]bool{}, excluded: map[string]bool{},
			}
			for range steps {
				s.step()
				s.checkInvariants()
			}
			succeeded := len(slices.DeleteFunc(slices.Clone(s.log), func(line string) bool { return !strings.HasSuffix(line, "exit 0") }))
			assert.Greater(t, succeeded, steps/4, "the commands must mostly have an effect:\n%s", strings.Join(s.log, "\n"))
		})
	}
}
