// Package kube talks to the API server. It is the only importer of client-go.
package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs with an auth-provider
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"aicr.example/aicr/internal/object"
	"aicr.example/aicr/internal/values"
)

const (
	fieldManager = "aicr"
	pageSize     = "500"
)

// ErrNoConfig is returned where there is no kubeconfig at all.
var ErrNoConfig = errors.New("no kubeconfig was found\n  name one with --kubeconfig or KUBECONFIG; install --export, install --dry-run=client and check --nodes need none")

// client-go logs errors that it also returns, such as each request that Ctrl-C cuts short.
func init() { klog.SetLogger(logr.Discard()) }

// Client is a connection to one cluster.
type Client struct {
	rest rest.Interface
	host string

	mu        sync.Mutex
	resources map[string]metav1.APIResource
}

// Connect finds the cluster as kubectl does. It sends no request.
func Connect(kubeconfig, context string) (*Client, error) {
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	loading.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, &clientcmd.ConfigOverrides{CurrentContext: context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, ErrNoConfig
	} else if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	config = dynamic.ConfigFor(config)
	// Callers bound their own concurrency, and the API server has priority and fairness.
	config.QPS, config.UserAgent, config.WarningHandler = -1, fieldManager, rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	return &Client{rest: client, host: config.Host, resources: map[string]metav1.APIResource{}}, err
}

// IsConflict reports whether someone else wrote the object first.
func IsConflict(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// IsAbsent reports whether the object, its namespace or its kind does not exist.
func IsAbsent(err error) bool { return apierrors.IsNotFound(err) || errors.Is(err, errNoKind) }

// IsInvalid reports whether the object does not fit its schema. A server-side apply reports a wrong field as an internal error.
func IsInvalid(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || err != nil && strings.Contains(err.Error(), "failed to create typed patch object")
}

// IsForbidden reports whether the user lacks a right.
func IsForbidden(err error) bool { return apierrors.IsForbidden(err) }

// IsUnreachable reports whether the request got no answer, or one that asks to try later.
func IsUnreachable(err error) bool {
	return errors.As(err, new(net.Error)) && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServerTimeout(err)
}

func (c *Client) request(ctx context.Context, verb string, ref object.Ref) (*rest.Request, error) {
	resource, err := c.resource(ctx, ref)
	if err != nil {
		return nil, err
	}
	segments := []string{apiPath(ref.APIVersion)}
	if resource.Namespaced && ref.Namespace != "" {
		segments = append(segments, "namespaces", ref.Namespace)
	}
	return c.rest.Verb(verb).AbsPath(path.Join(append(segments, resource.Name, ref.Name)...)), nil
}

func (c *Client) raw(ctx context.Context, request *rest.Request) ([]byte, error) {
	result := request.Do(ctx)
	if err := result.Error(); errors.As(err, new(*net.OpError)) {
		return nil, fmt.Errorf("cannot reach the cluster at %s: %w\n  check the network, --kubeconfig and --context", c.host, err)
	} else if err != nil {
		return nil, err
	}
	return result.Raw()
}

// send makes one request about one object. adjust may be nil.
func (c *Client) send(ctx context.Context, verb string, ref object.Ref, adjust func(*rest.Request)) (object.Object, error) {
	request, err := c.request(ctx, verb, ref)
	var data []byte
	if err == nil {
		if adjust != nil {
			adjust(request)
		}
		data, err = c.raw(ctx, request)
	}
	var out values.Map
	if err == nil {
		err = kjson.Unmarshal(data, &out)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	return out, nil
}

// Get returns an object, or nil if there is none.
func (c *Client) Get(ctx context.Context, ref object.Ref) (object.Object, error) {
	o, err := c.send(ctx, http.MethodGet, ref, nil)
	if IsAbsent(err) {
		return nil, nil
	}
	return o, err
}

// Write says how a change is sent.
type Write bool

// A dry run goes through validation and admission, and stores nothing.
const (
	ForReal Write = false
	DryRun  Write = true
)

func (w Write) body(contentType string, v any) func(*rest.Request) {
	return func(r *rest.Request) {
		r.Param("fieldManager", fieldManager).Param("fieldValidation", "Strict").SetHeader("Content-Type", contentType).Body(values.JSON(v))
		if w == DryRun {
			r.Param("dryRun", metav1.DryRunAll)
		}
	}
}

// Apply applies o server-side. It takes over any field, so callers check for another owner first.
func (c *Client) Apply(ctx context.Context, o object.Object, w Write) (object.Object, error) {
	return c.send(ctx, http.MethodPatch, o.Ref(), func(r *rest.Request) {
		w.body(string(types.ApplyPatchType), o)(r.Param("force", "true"))
	})
}

// Patch sends a JSON merge patch.
func (c *Client) Patch(ctx context.Context, ref object.Ref, patch any, w Write) error {
	_, err := c.send(ctx, http.MethodPatch, ref, w.body(string(types.MergePatchType), patch))
	return err
}

// Put replaces o if its resourceVersion is still current, and without one creates it.
func (c *Client) Put(ctx context.Context, o object.Object, w Write) (object.Object, error) {
	ref, verb := o.Ref(), http.MethodPut
	if o.Text("metadata", "resourceVersion") == "" {
		ref.Name, verb = "", http.MethodPost
	}
	return c.send(ctx, verb, ref, w.body("application/json", o))
}

// Delete asks for an object's deletion. One that is gone already is no error.
func (c *Client) Delete(ctx context.Context, ref object.Ref, w Write) error {
	_, err := c.send(ctx, http.MethodDelete, ref, func(r *rest.Request) {
		r.Param("propagationPolicy", string(metav1.DeletePropagationBackground))
		if w == DryRun {
			r.Param("dryRun", metav1.DryRunAll)
		}
	})
	if IsAbsent(err) {
		return nil
	}
	return err
}

// Filter narrows a list. Its fields are kubectl's -l and --field-selector.
type Filter struct{ Labels, Fields string }

// Pages lists kind, in its namespace or in all. read takes each page's JSON, and returns its continue token.
func (c *Client) Pages(ctx context.Context, kind object.Ref, filter Filter, read func(page []byte) (next string, err error)) error {
	for next := ""; ; {
		request, err := c.request(ctx, http.MethodGet, kind.In(kind.Namespace, ""))
		if err != nil {
			return err
		}
		for name, value := range map[string]string{"limit": pageSize, "continue": next, "labelSelector": filter.Labels, "fieldSelector": filter.Fields} {
			if value != "" {
				request.Param(name, value)
			}
		}
		page, err := c.raw(ctx, request)
		if err == nil {
			next, err = read(page)
		}
		if err != nil || next == "" {
			return err
		}
	}
}

// List returns the objects of kind, in its namespace or in all. A kind that the cluster lacks has none.
func (c *Client) List(ctx context.Context, kind object.Ref, filter Filter) (items []object.Object, err error) {
	err = c.Pages(ctx, kind, filter, func(data []byte) (string, error) {
		var page values.Map
		err := kjson.Unmarshal(data, &page)
		for _, item := range object.Object(page).Items("items") {
			item["apiVersion"], item["kind"] = kind.APIVersion, kind.Kind
			items = append(items, item)
		}
		return object.Object(page).Text("metadata", "continue"), err
	})
	if IsAbsent(err) {
		return nil, nil
	}
	return items, err
}
