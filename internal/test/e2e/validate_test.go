package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/validate"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

func TestTheValidatorAgreesWithAServerSideDryRun(t *testing.T) {
	t.Parallel()
	crd, cases := fixture.Refusals(t)
	c := bareCluster(t)
	c.installCRDs(testenv.Write(t, "crd.yaml", crd))
	c.kubectl("create", "serviceaccount", "default") // no controller runs, and a pod needs it
	var apis []string
	testenv.Eventually(t, func() error { // a client keeps what it has discovered, and discovery lags behind a new CRD
		fresh, err := kube.Connect(kube.Options{Kubeconfig: c.Kubeconfig})
		require.NoError(t, err)
		c.api = fresh
		apis, err = fresh.APIs(t.Context())
		if err == nil && !slices.Contains(apis, "example.com/v1/Widget") {
			return errors.New("Widgets are not served yet")
		}
		return err
	})
	v := validate.New(validate.Target{Cluster: chart.Cluster{APIs: apis}, LiveCRD: c.api.CRD}, nil)
	for _, tc := range cases {
		t.Run(tc.Name, func(t *testing.T) {
			verdict, err := v.Object(t.Context(), tc.Object)
			require.NoError(t, err)
			assert.Empty(t, verdict.Unchecked)
			refused := len(verdict.Refusals) > 0 && verdict.Refusals[0].Reason != validate.BadImage // only a kubelet refuses that
			applied := client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: tc.Object.Copy()})
			err = c.ctrl.Apply(t.Context(), applied, client.DryRunAll, client.FieldOwner("test"))
			assert.Equal(t, err != nil, refused, "server: %v\naicr: %v", err, verdict)
		})
	}
}

func TestCheckValidatesAManifestByTheClustersCRD(t *testing.T) {
	t.Parallel()
	crd, _ := fixture.Refusals(t)
	c := quietCluster(t)
	testenv.Write(t, "widget.yaml", "{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}, spec: {mode: slow}}")
	testenv.Write(t, "widgets.yaml",
		"apiVersion: aicr/v1\nkind: Recipe\nname: widgets\ncomponents: [{name: tuning, manifests: [widget.yaml]}]\n")
	aicr(t, "bundle --registry registry.yaml --recipe widgets.yaml")
	exits(t, 1, words("check --format json"), `"api-not-served"`)
	c.installCRDs(testenv.Write(t, "crd.yaml", crd))
	exits(t, 1, words("check --format json"), `"refused"`, "Widget/one: spec.mode is invalid")
	c.kubectl("create", "clusterrole", "reader", "--verb", "get,list", "--resource", "nodes,namespaces,configmaps,helmreleases")
	c.kubectl("create", "clusterrolebinding", "reader", "--clusterrole", "reader", "--user", "reader")
	exits(t, 0, words("check --format json --as reader"), "Widget (example.com/v1) was not fully validated")
}

func TestCheckFindsAnIndexThatPointsToARegistry(t *testing.T) {
	t.Parallel()
	workspace(t)
	registry := "oci://" + testenv.StartRegistry(t, true).Host + "/charts"
	version := testenv.ChartVersions["agent"][0]
	testenv.Run(t, testenv.Tool(t, "helm"), "push", "--plain-http", filepath.Join(shared, "charts", "agent-"+version+".tgz"), registry)
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "entries: {agent: [{version: %s, urls: ['%s/agent:%[1]s']}]}", version, registry)
	}))
	t.Cleanup(index.Close)
	useRepository(t, index.URL)
	testenv.Write(t, "agent.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: agent, components: [{name: agent, version: "+version+"}]}")
	testenv.Write(t, "nodes.yaml", "items: [{metadata: {name: one}}]")
	aicr(t, "bundle --registry registry.yaml --recipe agent.yaml")
	for _, flags := range []string{"", "--offline"} { // the second run has only the cache
		exits(t, 1, words("check --nodes nodes.yaml --format json "+flags), `"chart-url"`, "make "+registry+" the component's repository")
	}
}
