// Package kube is the connection to the API server: requests, and what their errors mean. It knows nothing of bundles or sites.
package kube

import (
	"cmp"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs with an auth-provider
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
)

const fieldManager = object.FieldManager

// DefaultRequestTimeout is how long a request may go without progress.
const DefaultRequestTimeout = 50 * time.Second

// ErrNoConfig is returned where there is no kubeconfig at all.
var ErrNoConfig error = hint.Errorf("no kubeconfig was found").
	WithHint("name one with --kubeconfig or KUBECONFIG; install --export, install --dry-run=client and check --nodes need none")

// The libraries log errors that they also return, such as each request that Ctrl-C cuts short.
func init() {
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
}

// Client is a connection to one cluster.
type Client struct {
	host      string
	dynamic   dynamic.Interface
	core      corev1client.CoreV1Interface
	discovery discovery.CachedDiscoveryInterfaceWithContext
	uncached  *discovery.DiscoveryClient
	mapper    *restmapper.DeferredDiscoveryRESTMapper
	forApply  ctrlclient.Client
	dryRun    bool
	// login is nil without a credential plugin.
	login *login
}

// Options are kubectl's connection flags. The zero value uses the current context.
type Options struct {
	Kubeconfig, Context string
	// As and AsGroups are whom to impersonate.
	As       string
	AsGroups []string
	// RequestTimeout is how long a request may go without progress, and a credential plugin may run, or 0 for ever.
	RequestTimeout time.Duration
}

// ParseTimeout reads a request timeout as kubectl does. For "" it returns the default.
func ParseTimeout(text string) (time.Duration, error) {
	return clientcmd.ParseTimeout(cmp.Or(text, DefaultRequestTimeout.String()))
}

func newClient(config *rest.Config, httpClient *http.Client) (c *Client, err error) {
	c = &Client{host: config.Host}
	c.dynamic, err = dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	c.core, err = corev1client.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	c.uncached, err = discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	c.discovery = memory.NewMemCacheClientWithContext(c.uncached)
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapperWithContext(c.discovery)
	c.forApply, err = ctrlclient.New(config, ctrlclient.Options{HTTPClient: httpClient, Mapper: c.mapper})
	return c, err
}

// Host returns the API server's URL.
func (c *Client) Host() string { return c.host }

// DryRun returns a client whose writes go through validation and admission, and store nothing.
func (c *Client) DryRun() *Client {
	dry := *c
	dry.dryRun = true
	return &dry
}
