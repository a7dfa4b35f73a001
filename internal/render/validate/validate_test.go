package validate_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/validate"
	"aicr.example/aicr/internal/test/fixture"
)

func summary(verdict validate.Verdict) string {
	var lines []string
	for _, r := range verdict.Refusals {
		lines = append(lines, fmt.Sprintf("%s: %s", r.Reason, r.Field))
	}
	return strings.Join(lines, "\n") + verdict.Unchecked
}

func parse(t *testing.T, text string) (o object.Object) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &o))
	return o
}

func TestObjects(t *testing.T) {
	t.Parallel()
	crd, cases := fixture.Refusals(t)
	v := validate.New(validate.Target{Cluster: chart.Cluster{Version: "v1.34.0"}}, []*chart.Doc{{Kind: "CustomResourceDefinition", Text: crd}})
	for _, c := range cases {
		verdict, err := v.Object(t.Context(), c.Object)
		require.NoError(t, err, c.Name)
		assert.Equal(t, c.Want, summary(verdict), "%s: %v", c.Name, verdict)
	}
}

func TestWhereTheCRDComesFrom(t *testing.T) {
	t.Parallel()
	crd, _ := fixture.Refusals(t)
	widget := parse(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {version: 1}}")
	served := chart.Cluster{APIs: []string{"example.com/v1/Widget"}}
	live := func(crd object.Object, err error) func(context.Context, object.Ref) (object.Object, error) {
		return func(context.Context, object.Ref) (object.Object, error) { return crd, err }
	}
	newer := chart.FromObject(parse(t, strings.Replace(crd, "version: {type: string,", "version: {type: integer,", 1)))
	for name, c := range map[string]struct {
		target validate.Target
		docs   []*chart.Doc
		want   string
	}{
		"nowhere":            {want: "the bundle has no CRD for it, and there is no cluster to ask"},
		"the cluster":        {target: validate.Target{Cluster: served, LiveCRD: live(parse(t, crd), nil)}, want: "wrong type: spec.version"},
		"the bundle's first": {target: validate.Target{Cluster: served, LiveCRD: live(parse(t, crd), nil)}, docs: []*chart.Doc{newer}},
		"not served":         {target: validate.Target{LiveCRD: live(nil, nil)}, want: "not served: apiVersion"},
		"forbidden": {target: validate.Target{Cluster: served, LiveCRD: live(nil, nil)},
			want: "the bundle has no CRD for it, and none could be read from the cluster"},
		"a chart is missing": {target: validate.Target{LiveCRD: live(nil, nil), Incomplete: true},
			want: "its CRD is neither in the cluster nor in a chart that was rendered"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			verdict, err := validate.New(c.target, c.docs).Object(t.Context(), widget)
			require.NoError(t, err)
			assert.Equal(t, c.want, summary(verdict))
		})
	}
	down := errors.New("down")
	_, err := validate.New(validate.Target{Cluster: served, LiveCRD: live(nil, down)}, nil).Object(t.Context(), widget)
	assert.ErrorIs(t, err, down)
}

func TestAPIsByRelease(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ release, api, want string }{
		{"v1.34.0", "v1", ""},
		{"v1.33.5-gke.1", "v1", "not served: apiVersion"},
		{"v1.33.5-gke.1", "v1beta1", "a cluster may have to switch on an alpha or beta API, and there is none to ask"},
		{"v1.28.9", "v1beta1", "not served: apiVersion"},
	} {
		o := parse(t, "{apiVersion: resource.k8s.io/"+c.api+", kind: DeviceClass, metadata: {name: a}}")
		verdict, err := validate.New(validate.Target{Cluster: chart.Cluster{Version: c.release}}, nil).Object(t.Context(), o)
		require.NoError(t, err)
		assert.Equal(t, c.want, summary(verdict), c)
	}
}
