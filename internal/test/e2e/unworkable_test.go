package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/testenv"
)

// unworkable are values that check has an error for, and what the real operator then says.
type unworkable struct {
	name, values string
	// spec is what they make of the resource's spec, where that differs.
	spec string
	// says is a part of the resource's error. It is "" where the operator panics.
	says string
	kind finding.Kind
}

func TestTheRealOperatorFailsOnAClusterPolicyThatCheckRefuses(t *testing.T) {
	t.Parallel()
	startForecasts(t, "{}", "", gpuNode{name: "a"}).prove(gpuoperator.ClusterPolicy.In("", "cluster-policy"), []unworkable{
		{name: "two successes", values: "driver: {startupProbe: {successThreshold: 2}}", says: "must be 1"},
		{name: "a dot in a name", values: "devicePlugin: {config: {name: plugin.v1}}", says: "must not contain dots"},
		{name: "no number", values: "daemonsets: {rollingUpdate: {maxUnavailable: half}}", says: "rolling update config"},
		{name: "none unavailable", values: "daemonsets: {rollingUpdate: {maxUnavailable: '0'}}", says: "cannot be 0"},
		{name: "a missing ConfigMap", values: "driver: {certConfig: {name: absent}}", says: "ConfigMap absent", kind: compat.MissingObject},
		{name: "readinessProbe", values: "driver: {readinessProbe: {periodSeconds: 20}}"},
		{name: "livenessProbe", values: "driver: {livenessProbe: {periodSeconds: 20}}"},
	})
}

func TestTheRealOperatorFailsOnAnNVIDIADriverThatCheckRefuses(t *testing.T) {
	t.Parallel()
	f := startForecasts(t, "{}", "", gpuNode{name: "a"})
	f.run([]driverChange{{name: "NVIDIADrivers on", values: "driver: {nvidiaDriverCRD: {enabled: true}}", want: nodeEffects{"a": evicted}}})
	f.prove(gpuoperator.NVIDIADriver.In("", gpuoperator.DefaultPool), []unworkable{
		{name: "GDS with modules on auto", values: "gds: {enabled: true}", says: "OpenRM",
			spec: "gds: {enabled: true, repository: nvcr.io/nvidia/cloud-native, image: nvidia-fs, version: 2.29.4}"},
		{name: "two lists of pull secrets", values: "{driver: {imagePullSecrets: [a]}, gdrcopy: {enabled: true, imagePullSecrets: [b]}}",
			spec: "{imagePullSecrets: [a], gdrcopy: {enabled: true, imagePullSecrets: [b]}}", says: "yaml"},
	})
}

// prove patches the live resource, as install would refuse the values, and then puts its spec back.
func (f *forecasts) prove(ref object.Ref, cases []unworkable) {
	for _, c := range cases {
		t := f.t
		f.bundle(f.with(c.values), "")
		var kinds []finding.Kind
		for _, found := range clitest.Errors(t, clitest.Run(t, 1, "check next --format json")) {
			kinds = append(kinds, found.Kind)
		}
		assert.Contains(t, kinds, cmp.Or(c.kind, compat.UnworkableValue), c.name)

		working := f.get(ref).Map("spec")
		panics := f.operatorPanics()
		patch := enginetest.Object(t, cmp.Or(c.spec, c.values))
		require.NoError(t, f.api.Patch(t.Context(), ref, values.Map{"spec": values.Map(patch)}))
		testenv.Eventually(t, func() error {
			said := f.get(ref).Condition("Error").Text("message")
			if c.says == "" && f.operatorPanics() != panics || c.says != "" && strings.Contains(said, c.says) {
				return nil
			}
			return fmt.Errorf("%s: the operator says %q", c.name, said)
		})

		f.kubectl("patch", strings.ToLower(ref.Kind), ref.Name, "--type=json", "--patch",
			string(values.JSON([]values.Map{{"op": "replace", "path": "/spec", "value": working}})))
		f.settle()
	}
}

// operatorPanics returns the lines of the operator's metrics that count them.
func (f *forecasts) operatorPanics() string {
	response, err := http.Get("http://" + f.operatorMetrics + "/metrics")
	require.NoError(f.t, err)
	defer func() { require.NoError(f.t, response.Body.Close()) }()
	metrics, err := io.ReadAll(response.Body)
	require.NoError(f.t, err)
	return fmt.Sprint(regexp.MustCompile(`controller_runtime_reconcile_panics_total\{.*`).FindAllString(string(metrics), -1))
}
