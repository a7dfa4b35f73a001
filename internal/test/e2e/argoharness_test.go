package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/testenv"
)

// argoCluster runs the real Argo CD on the real charts. The folder git is the repository that it watches.
type argoCluster struct {
	*cluster
	revision string
}

// rootApplication is the user's own Application, which points at the export.
const rootApplication = "gpu-stack"

// argoSettings call healthy the kinds whose controllers do not run here.
const argoSettings = `
{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, namespace: argocd}, stringData: {server.secretkey: test}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
data:
  resource.customizations.health.monitoring.coreos.com_Prometheus: &healthy 'return {status = "Healthy"}'
  resource.customizations.health.apiregistration.k8s.io_APIService: *healthy
  resource.customizations.health.cert-manager.io_Certificate: *healthy
  resource.customizations.health.cert-manager.io_Issuer: *healthy
  resource.customizations.health.policy_PodDisruptionBudget: *healthy
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: argocd}
spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}], clusterResourceWhitelist: [{group: '*', kind: '*'}]}
`

// startArgoCluster returns nil in the process that only waits for the test: Argo CD's controller serves its metrics on every
// address, so the test runs in a network of its own.
func startArgoCluster(t *testing.T) *argoCluster {
	program := testenv.External(t, "AICR_ARGO_CD", "the path of Argo CD's argocd")
	crds := filepath.Dir(testenv.External(t, "AICR_ARGO_CRD", "Argo CD's application-crd.yaml"))
	testenv.RealCharts(t)
	redis := testenv.Tool(t, "redis-server")
	testenv.Tool(t, "kustomize")
	testenv.Tool(t, "git-verify-wrapper.sh") // from Argo CD's hack folder; without it every commit is "permission denied"
	if !testenv.Isolate(t) {
		return nil
	}
	// No pod is there to answer a chart's webhooks.
	c := &argoCluster{cluster: bareCluster(t, "--disable-admission-plugins", "MutatingAdmissionWebhook,ValidatingAdmissionWebhook")}
	c.startKubernetes()
	c.installCRDs(filepath.Join(crds, "application-crd.yaml") + "," + filepath.Join(crds, "appproject-crd.yaml"))
	c.kubectl("create", "namespace", "argocd")
	c.kubectl("apply", "-f", testenv.Write(t, "argocd.yaml", argoSettings))
	c.serveRealCharts()
	testenv.Run(t, "git", "init", "--quiet", "--initial-branch", "main", "git")

	port := func(address string) string {
		_, port, err := net.SplitHostPort(address)
		require.NoError(t, err)
		return port
	}
	cache := testenv.Address(t)
	repoServer := testenv.Address(t)
	dir := t.TempDir()
	testenv.Start(t, nil, redis, "--bind", "127.0.0.1", "--port", port(cache), "--save", "", "--dir", dir)
	start := func(name string, flags ...string) {
		testenv.Start(t, []string{
			"ARGOCD_BINARY_NAME=" + name, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "TMPDIR=" + dir, "HOME=" + dir,
			"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(dir, "ask"), "ARGOCD_PLUGINSOCKFILEPATH=" + t.TempDir(),
			"ARGOCD_SSH_DATA_PATH=" + dir, "ARGOCD_TLS_DATA_PATH=" + dir,
		}, program, append(flags, "--redis", cache, "--metrics-port", port(testenv.Address(t)), "--loglevel", "warn")...)
	}
	start("argocd-repo-server", "--address", "127.0.0.1", "--metrics-address", "127.0.0.1", "--port", port(repoServer),
		"--disable-tls", "--client-ca-path=")
	testenv.AwaitListener(t, repoServer)
	// Argo CD can miss a change of health, and by default looks again only after minutes.
	start("argocd-application-controller", "--namespace", "argocd", "--repo-server", repoServer, "--repo-server-plaintext",
		"--app-resync", "15", "--app-resync-jitter", "0")
	return c
}

// serveRealCharts points every component of registry.yaml at a repository with the real charts.
func (c *argoCluster) serveRealCharts() {
	dir := c.t.TempDir()
	charts, err := filepath.Glob(filepath.Join(realCharts, "*"))
	require.NoError(c.t, err)
	for _, chart := range charts {
		if strings.HasSuffix(chart, ".tgz") {
			testenv.Write(c.t, filepath.Join(dir, filepath.Base(chart)), testenv.Read(c.t, chart))
		} else {
			testenv.Run(c.t, "helm", "package", "--destination", dir, chart)
		}
	}
	testenv.Run(c.t, "helm", "repo", "index", dir)
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	c.t.Cleanup(server.Close)
	repository := regexp.MustCompile(`(?m)defaultRepository: \S+$`)
	testenv.Write(c.t, "registry.yaml", repository.ReplaceAllString(testenv.Read(c.t, "registry.yaml"), "defaultRepository: "+server.URL))
}

// commit commits the folder, and tells Argo CD, as a webhook would. The root Application is the one that the docs show.
func (c *argoCluster) commit() {
	c.t.Helper()
	testenv.Run(c.t, "git", "-C", "git", "add", "--all")
	testenv.Run(c.t, "git", "-C", "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "-m", "Export")
	if c.revision == "" {
		page := testenv.Read(c.t, testenv.Path("docs", "guides", "exports.md"))
		documented := regexp.MustCompile("(?s)```yaml\n(apiVersion: argoproj.*?)```").FindStringSubmatch(page)
		require.NotNil(c.t, documented)
		repository := testenv.Abs(c.t, "git")
		c.apply(strings.Replace(documented[1], "https://git.example.com/clusters.git", "file://"+repository, 1))
	}
	c.revision = strings.TrimSpace(testenv.Run(c.t, "git", "-C", "git", "rev-parse", "HEAD"))
	c.refresh("normal", rootApplication)
}

// refresh makes Argo CD compare again, and waits until it has. A hard one also renders the charts again.
func (c *argoCluster) refresh(kind string, names ...string) {
	c.t.Helper()
	const annotation = "argocd.argoproj.io/refresh"
	for _, name := range names {
		patch := values.Map{"metadata": values.Map{"annotations": values.Map{annotation: kind}}}
		require.NoError(c.t, c.api.Patch(c.t.Context(), argo.Application.In("argocd", name), patch))
	}
	for _, name := range names {
		c.await(name, "refreshed", func(o object.Object) bool { return o.Annotation(annotation) == "" })
	}
}

func (c *argoCluster) application(name string) object.Object {
	c.t.Helper()
	return c.get(argo.Application.In("argocd", name))
}

func (c *argoCluster) await(name, what string, holds func(object.Object) bool) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		if o := c.application(name); !holds(o) {
			return fmt.Errorf("%s is not %s: %s", name, what, applicationReason(o))
		}
		return nil
	})
}

// settle waits until every Application is Synced and Healthy at the last commit, and returns their names.
func (c *argoCluster) settle() (names []string) {
	c.t.Helper()
	c.await(rootApplication, "ready", func(o object.Object) bool {
		return applicationIsReady(o) && o.Text("status", "sync", "revision") == c.revision
	})
	for _, o := range c.list(argo.Application, "") {
		c.await(o.Name(), "ready", applicationIsReady)
		names = append(names, o.Name())
	}
	return names
}

// staysSettled has every chart rendered again, and requires that Argo CD finds nothing to sync.
func (c *argoCluster) staysSettled() {
	c.t.Helper()
	// Applications sync at the same time, so one may have overwritten a CRD that another has too. No change to a CRD makes
	// Argo CD compare again.
	c.refresh("normal", c.settle()...)
	names := c.settle()
	lastSyncs := func() map[string]string {
		started := map[string]string{}
		for _, name := range names {
			started[name] = c.application(name).Text("status", "operationState", "startedAt")
		}
		return started
	}
	before := lastSyncs()
	c.refresh("hard", names...)
	for _, name := range names {
		o := c.application(name)
		require.Equal(c.t, "Synced", o.Text("status", "sync", "status"), "%s: %s", name, applicationReason(o))
	}
	c.settle()
	require.Equal(c.t, before, lastSyncs())
}

func applicationIsReady(o object.Object) bool {
	state, _ := argo.StateOf(o)
	return state == flux.Ready
}

func applicationReason(o object.Object) string {
	_, reason := argo.StateOf(o)
	return reason
}
