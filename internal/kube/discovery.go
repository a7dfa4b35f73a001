package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"aicr.example/aicr/internal/object"
)

var errNoKind = errors.New("the cluster has no such kind")

// builtin spares a discovery request for the kinds that every run touches.
var builtin = map[string]metav1.APIResource{
	"v1/ConfigMap":     {Name: "configmaps", Namespaced: true},
	"v1/Secret":        {Name: "secrets", Namespaced: true},
	"v1/ResourceQuota": {Name: "resourcequotas", Namespaced: true},
	"v1/Namespace":     {Name: "namespaces"},
	"v1/Node":          {Name: "nodes"},
}

func apiPath(apiVersion string) string {
	if strings.Contains(apiVersion, "/") {
		return "/apis/" + apiVersion
	}
	return "/api/" + apiVersion
}

func (c *Client) getJSON(ctx context.Context, path string, out any) error {
	data, err := c.raw(ctx, c.rest.Get().AbsPath(path))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, out)
}

// discover notes the kinds of one API version, and returns them as GROUP/VERSION/KIND.
func (c *Client) discover(ctx context.Context, apiVersion string) (kinds []string, err error) {
	var list metav1.APIResourceList
	if err := c.getJSON(ctx, apiPath(apiVersion), &list); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range list.APIResources {
		if !strings.Contains(resource.Name, "/") {
			c.resources[apiVersion+"/"+resource.Kind] = resource
			kinds = append(kinds, apiVersion+"/"+resource.Kind)
		}
	}
	return kinds, nil
}

// resource never remembers that a kind is missing: a release may bring its CRD at any moment.
func (c *Client) resource(ctx context.Context, ref object.Ref) (metav1.APIResource, error) {
	key := ref.APIVersion + "/" + ref.Kind
	known := func() (metav1.APIResource, bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		resource, ok := c.resources[key]
		return resource, ok
	}
	if resource, ok := builtin[key]; ok {
		return resource, nil
	}
	if resource, ok := known(); ok {
		return resource, nil
	}
	if _, err := c.discover(ctx, ref.APIVersion); err != nil && !IsAbsent(err) {
		return metav1.APIResource{}, err
	}
	resource, ok := known()
	if !ok {
		return resource, fmt.Errorf("%w (%s)", errNoKind, key)
	}
	return resource, nil
}

// Serves reports whether the cluster has the kind in that version.
func (c *Client) Serves(ctx context.Context, kind object.Ref) (bool, error) {
	_, err := c.resource(ctx, kind)
	if errors.Is(err, errNoKind) {
		return false, nil
	}
	return err == nil, err
}

// APIVersions lists each GROUP/VERSION that the cluster serves.
func (c *Client) APIVersions(ctx context.Context) ([]string, error) {
	var groups metav1.APIGroupList
	err := c.getJSON(ctx, "/apis", &groups)
	return append(metav1.ExtractGroupVersions(&groups), "v1"), err
}

// Capabilities returns the cluster's version, and its APIs as charts ask for them: GROUP/VERSION and GROUP/VERSION/KIND.
func (c *Client) Capabilities(ctx context.Context) (version string, apis []string, err error) {
	var info struct{ GitVersion string }
	if err := c.getJSON(ctx, "/version", &info); err != nil {
		return "", nil, err
	}
	if apis, err = c.APIVersions(ctx); err != nil {
		return "", nil, err
	}
	kinds := make([][]string, len(apis))
	var group errgroup.Group
	group.SetLimit(16)
	for i, apiVersion := range apis {
		group.Go(func() error {
			kinds[i], _ = c.discover(ctx, apiVersion) // as in Helm, an aggregated API that is down offers no kinds
			return ctx.Err()
		})
	}
	err = group.Wait()
	return info.GitVersion, append(apis, slices.Concat(kinds...)...), err
}

// StableAPIs stands in for Capabilities without a cluster: the built-in APIs that have left beta.
func StableAPIs() (apis []string) {
	for kind := range scheme.Scheme.AllKnownTypes() {
		if strings.Trim(kind.Version, "v0123456789") == "" {
			apis = append(apis, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	apis = append(apis, "apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition", "apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService")
	slices.Sort(apis)
	return slices.Compact(apis)
}
