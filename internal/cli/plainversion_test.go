package cli_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/lint"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/requires"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundle"
)

const ownFiles = " --registry registry.yaml --recipe recipe.yaml"

// useLabelledChart starts a workspace with a recipe of the chart that puts its version in a label.
func useLabelledChart(t *testing.T) {
	charts := t.TempDir()
	require.NoError(t, os.CopyFS(charts+"/labelled-1.0.0", os.DirFS(testenv.Path("testdata", "charts", "labelled"))))
	clitest.Workspace(t, charts)
	testenv.Write(t, "recipe.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: labelled, components: [{name: labelled}]}")
}

func registerLabelledChart(t *testing.T, repository string, plainVersion bool) {
	testenv.Write(t, "registry.yaml", registryHeader+fmt.Sprintf(
		"  - {name: labelled, helm: {defaultRepository: '%s', defaultVersion: 1.0.0}, plainVersion: %t}", repository, plainVersion))
}

func TestLintProposesPlainVersion(t *testing.T) {
	for _, c := range []struct {
		repository string
		want       finding.Severity
	}{
		{"oci://charts.example.com", finding.Error},
		{"https://charts.example.com", finding.Warning},
	} {
		t.Run(c.repository, func(t *testing.T) {
			useLabelledChart(t)
			registerLabelledChart(t, c.repository, false)
			faults := clitest.Findings(t, clitest.Run(t, 1, "recipe lint --strict --format json"+ownFiles), finding.Error, finding.Warning)
			require.Len(t, faults, 1)
			assert.Equal(t, lint.VersionLabel, faults[0].Kind)
			assert.Equal(t, c.want, faults[0].Severity)
			assert.Equal(t, "plainVersion: true", faults[0].Fix.Registry)

			registerLabelledChart(t, c.repository, true)
			clitest.Run(t, 0, "recipe lint --strict"+ownFiles)
		})
	}
}

func TestCheckPassesAVersionLabelFromAMirrorOnlyWithPlainVersion(t *testing.T) {
	for _, c := range []struct {
		plainVersion bool
		wantStatus   int
	}{{false, 1}, {true, 0}} {
		t.Run(fmt.Sprint(c.plainVersion), func(t *testing.T) {
			useLabelledChart(t)
			registerLabelledChart(t, "https://charts.example.com", c.plainVersion)
			clitest.Run(t, 0, "bundle"+ownFiles)
			fakeapi.Start(t)
			testenv.Write(t, "site.yaml", fixture.SiteFile("flux: {chartMirror: 'oci://mirror.example.com'}"))
			clitest.Run(t, 0, "check bundle")
			clitest.Run(t, c.wantStatus, "check bundle --site site.yaml")
		})
	}
}

func TestPlainVersionIsRequiredOfReadersAndLeavesTheLockAsItIs(t *testing.T) {
	useLabelledChart(t)
	locks := map[bool]string{}
	for _, plainVersion := range []bool{false, true} {
		registerLabelledChart(t, "oci://charts.example.com", plainVersion)
		clitest.Run(t, 0, "recipe lock"+ownFiles)
		locks[plainVersion] = testenv.Read(t, "aicr.lock")
	}
	assert.Equal(t, locks[false], locks[true])

	clitest.Run(t, 0, "bundle --output first"+ownFiles)
	clitest.Run(t, 0, "bundle --from first --dynamic labelled:extra --output reopened")
	b, err := bundle.Open("reopened")
	require.NoError(t, err)
	assert.True(t, b.Components[0].Chart.PlainVersion)
	assert.True(t, b.Components[0].Chart.IsLocked())
	clitest.Run(t, 0, "install reopened --export out")
	for _, file := range []string{"reopened/bundle.yaml", "out/.aicr-export.yaml"} {
		assert.Contains(t, testenv.Read(t, file), "- "+requires.PlainVersion+"\n", file)
	}
}

func TestAChangeOfPlainVersionReplacesTheSource(t *testing.T) {
	useLabelledChart(t)
	cluster := fakeapi.Start(t)
	for _, plainVersion := range []bool{false, true, false} {
		registerLabelledChart(t, "oci://charts.example.com", plainVersion)
		clitest.Run(t, 0, "bundle"+ownFiles)
		clitest.Run(t, 0, "install bundle")
		assert.Equal(t, plainVersion, cluster.Get(flux.HelmRepository.In("flux-system", "labelled")) != nil)
		assert.Equal(t, !plainVersion, cluster.Get(flux.OCIRepository.In("flux-system", "labelled")) != nil)
	}
}

func TestAPlainChartIsVerifiedBeforeItIsFetchedFromAMirror(t *testing.T) {
	useLabelledChart(t)
	testenv.Write(t, "site.yaml", fixture.SiteFile("flux: {chartMirror: 'oci://mirror.example.com'}"))
	for _, c := range []struct {
		plainVersion bool
		want         []finding.Kind
	}{{false, nil}, {true, []finding.Kind{command.UnverifiedCharts}}} {
		registerLabelledChart(t, "https://charts.example.com", c.plainVersion)
		clitest.Run(t, 0, "recipe lock"+ownFiles)
		clitest.Run(t, 0, "bundle"+ownFiles)
		assert.Equal(t, c.want, lockFindings(t, clitest.Run(t, 0, "install bundle --site site.yaml --export out --offline --format json")))
	}
}

// Never change these samples.
func TestTheFrozenPlainVersionSamplesKeepTheirSource(t *testing.T) {
	frozen := testenv.Path("testdata", "formats", "v1-plain-version")
	clitest.Workspace(t, "")
	require.NoError(t, os.CopyFS(".", os.DirFS(frozen)))
	clitest.Run(t, 0, "bundle --output rebuilt"+ownFiles)
	for _, path := range []string{"bundle.tgz", "rebuilt"} {
		clitest.Run(t, 0, "install --export out "+path)
		assert.Equal(t, "oci", objects(t, "out/labelled/source.yaml")[0].Text("spec", "type"), path)
	}
}
