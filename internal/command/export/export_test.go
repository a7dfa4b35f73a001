package export_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/oci"
)

const withManifests = fixture.Agent + ", {name: tuning, dependsOn: [skyhook-operator], manifests: [skyhook.yaml]}"

func local(b *bundle.Bundle) *bundlesource.Source {
	return &bundlesource.Source{Origin: bundlesource.Origin{Name: b.Name, Identity: b.Identity(), Reference: "/bundle"}, Bundle: b}
}

func pushed(t *testing.T, b *bundle.Bundle) *bundlesource.Source {
	reference := clitest.Registry(t) + "/stack:1"
	_, err := new(oci.Client).Push(t.Context(), b, reference, oci.PushOptions{})
	require.NoError(t, err)
	source, err := bundlesource.Open(t.Context(), new(oci.Client), reference)
	require.NoError(t, err)
	return source
}

// run exports to the folder out, with the given fields of a site file unless they are "". It agrees to everything.
func run(t *testing.T, req export.Request, siteFields string) (*export.Report, error) {
	req.Dir = "out"
	req.Registry = new(oci.Client)
	if req.Confirm == nil {
		req.Confirm = func(context.Context, []finding.Finding) error { return nil }
	}
	req.Flags = &siteedit.Flags{}
	if siteFields != "" {
		req.Flags.Files = []string{testenv.Write(t, "given.yaml", fixture.SiteFile(siteFields))}
	}
	return export.Run(t.Context(), req)
}

func mustRun(t *testing.T, req export.Request, siteFields string) *export.Report {
	t.Helper()
	result, err := run(t, req, siteFields)
	require.NoError(t, err)
	return result
}

func has(result *export.Report, kind finding.Kind) bool {
	return slices.ContainsFunc(result.Findings, finding.OfKind(kind))
}

// removals returns the findings about releases that go or stay behind, each as its kind, its component and whether it asks.
func removals(result *export.Report) (list []string) {
	some := finding.Select(result.Findings, finding.OfKind(change.Uninstalls, plan.Leftover, export.ChangesDeployer))
	for _, f := range some {
		text := strings.TrimSpace(string(f.Kind) + " " + f.Component)
		if f.NeedsConsent {
			text += "?"
		}
		list = append(list, text)
	}
	return list
}

func TestWhatTheFilesSay(t *testing.T) {
	clitest.Workspace(t, "")
	b := fixture.Bundle(t, withManifests, fixture.Open())
	const mirror = "flux: {chartMirror: 'oci://mirror.example.com/gpu', insecure: true}"
	for name, c := range map[string]struct {
		deployer, site string
		pushed         bool
		file, want     string
	}{
		"Flux fetches a pushed bundle by digest": {pushed: true, file: "source.yaml", want: "digest: sha256:"},
		"manifests get a stage of their own":     {pushed: true, file: "sync.yaml", want: "name: tuning-manifests"},
		"a mirror replaces a chart's source":     {pushed: true, site: mirror, file: "agent/source.yaml", want: "mirror.example.com/gpu/agent"},
		"Flux verifies the signature": {
			pushed: true, site: "flux: {verify: {provider: cosign, secretRef: key}}", file: "source.yaml", want: "provider: cosign",
		},
		"Argo CD takes no scheme": {
			deployer: "argocd", site: "flux: {chartMirror: 'oci://m.example.com'}", file: "agent/application.yaml", want: "repoURL: m.",
		},
		"Helm pulls from a mirror": {deployer: "helm", site: mirror, file: "install.sh", want: "/gpu/agent --version 1.0.0 --plain-http"},
		"Helm finds a near folder": {
			deployer: "helm", site: "flux: {chartMirror: carry}", file: "install.sh", want: "copy agent ./../carry/agent-",
		},
		"Helm finds a given folder": {
			deployer: "helm", site: "flux: {chartMirror: /carry}", file: "install.sh", want: "copy agent /carry/agent-",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			source := local(b)
			if c.pushed {
				source = pushed(t, b)
			}
			mustRun(t, export.Request{Bundle: source, Deployer: c.deployer}, c.site)
			assert.Contains(t, testenv.Read(t, "out/"+c.file), c.want)
		})
	}
}

func TestALaterExportFetchesThePushedBundleAgain(t *testing.T) {
	clitest.Workspace(t, "")
	first := mustRun(t, export.Request{Bundle: pushed(t, fixture.Bundle(t, "", fixture.Open()))}, "")
	second := mustRun(t, export.Request{}, "")
	assert.Equal(t, first.Bundle, second.Bundle)
	require.Len(t, second.Files, len(first.Files))
	for _, file := range second.Files {
		assert.Equal(t, "unchanged", file.Action, file.Path)
	}
}

func TestADamagedFolderIsRefused(t *testing.T) {
	source := local(fixture.Bundle(t, "", fixture.Open()))
	const header = "apiVersion: aicr/v1\nkind: Export\n"
	for name, c := range map[string]struct{ file, text, want string }{
		"a file in its place":       {"out", "", "is a file"},
		"a state that is no export": {"out/.aicr-export.yaml", "apiVersion: aicr/v1\nkind: Site", ".aicr-export.yaml"},
		"a file outside":            {"out/.aicr-export.yaml", header + "files: [../other]", "names a file outside the folder"},
		"an unknown deployer":       {"out/.aicr-export.yaml", header + "deployer: other", "unknown deployer"},
		"a lost site":               {"out/.aicr-export.yaml", header + "files: [site.yaml]", "site.yaml is missing"},
		"someone else's file":       {"out/kustomization.yaml", "mine", "will not overwrite"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			testenv.Write(t, c.file, c.text)
			_, err := run(t, export.Request{Bundle: source}, "")
			assert.ErrorContains(t, err, c.want)
			assert.Equal(t, c.text, testenv.Read(t, c.file))
		})
	}
}

func TestWhatEachDeployerRemoves(t *testing.T) {
	const moved = "{name: agent, namespace: other}"
	for _, c := range []struct {
		name, deployer   string
		components, next string
		want             string
	}{
		{name: "Flux prunes", deployer: "flux", want: "uninstalls agent?"},
		{name: "Flux reinstalls", deployer: "flux", components: moved, want: "uninstalls agent?"},
		{name: "Argo CD keeps", deployer: "argocd", want: "leftover agent"},
		{name: "Argo CD reinstalls", deployer: "argocd", components: moved, want: "uninstalls agent?"},
		{name: "Helm keeps", deployer: "helm", want: "leftover agent"},
		{name: "Helm installs a second", deployer: "helm", components: moved, want: "leftover agent"},
		{name: "another deployer", deployer: "flux", components: fixture.Agent, next: "helm", want: "changes-deployer?"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			first := mustRun(t, export.Request{Bundle: local(fixture.Bundle(t, fixture.Agent, fixture.Open())), Deployer: c.deployer}, "")
			assert.Empty(t, removals(first))
			second := mustRun(t, export.Request{Bundle: local(fixture.Bundle(t, c.components, fixture.Open())), Deployer: c.next}, "")
			assert.Equal(t, []string{c.want}, removals(second))
		})
	}
}

func TestNothingIsWrittenWithoutConsent(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, export.Request{Bundle: local(fixture.Bundle(t, fixture.Agent, fixture.Open()))}, "")
	refuse := func(context.Context, []finding.Finding) error { return assert.AnError }
	_, err := run(t, export.Request{Bundle: local(fixture.Bundle(t, "", fixture.Open())), Confirm: refuse}, "")
	assert.ErrorIs(t, err, assert.AnError)
	assert.FileExists(t, "out/agent/helmrelease.yaml")
}

func TestOnlyTheExportsOwnFilesAreRemoved(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, export.Request{Bundle: local(fixture.Bundle(t, withManifests, fixture.Open())), Deployer: "helm"}, "")
	testenv.Write(t, "out/agent/notes.txt", "mine")
	mustRun(t, export.Request{Bundle: local(fixture.Bundle(t, "", fixture.Open()))}, "")
	assert.NoDirExists(t, "out/tuning")
	left, err := os.ReadDir("out/agent")
	require.NoError(t, err)
	require.Len(t, left, 1)
	assert.Equal(t, "notes.txt", left[0].Name())
}

func TestTheRecordKeepsALocalBundle(t *testing.T) {
	t.Chdir(t.TempDir())
	first := mustRun(t, export.Request{Bundle: local(fixture.Bundle(t, "", fixture.Open()))}, "")
	assert.Equal(t, first.Bundle.Identity, mustRun(t, export.Request{}, "").Bundle.Identity)

	require.NoError(t, os.Remove("out/aicr-record.yaml"))
	_, err := run(t, export.Request{}, "")
	assert.ErrorIs(t, err, bundlesource.ErrNone)
}

func TestAnExportOfTheFirstReleaseGainsARecord(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS("out", os.DirFS(testenv.Path("testdata", "formats", "v1", "export"))))
	b, err := bundle.Open(testenv.Path("testdata", "formats", "v1", "bundle"))
	require.NoError(t, err)
	assert.Empty(t, mustRun(t, export.Request{Bundle: local(b)}, "").Changes)

	objects, err := object.Read(yamlfile.Reader{}, []byte(testenv.Read(t, "out/aicr-record.yaml")))
	require.NoError(t, err)
	recorded, err := record.Decode(objects[0])
	require.NoError(t, err)
	assert.Equal(t, record.Export{Deployer: "helm", Folder: "out"}, recorded.Export)
	assert.Equal(t, b.Identity(), recorded.Content.Identity())
	assert.Equal(t, testenv.Read(t, "out/site.yaml"), string(recorded.Site.Marshal()))
	assert.Contains(t, testenv.Read(t, "out/install.sh"), "apply aicr-record.yaml")
}
