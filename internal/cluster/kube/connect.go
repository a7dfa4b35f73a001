package kube

import (
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"aicr.example/aicr/internal/base/transfer"
)

// Connector makes the clients of one run, one after the other. They share each kubeconfig, each login, and the machine's cores.
type Connector struct {
	kubeconfigs map[string]*kubeconfig
	plugins     map[string]*plugin
	queue       *pluginQueue
}

// NewConnector returns one that has read nothing yet.
func NewConnector() *Connector {
	return &Connector{kubeconfigs: map[string]*kubeconfig{}, plugins: map[string]*plugin{}, queue: newPluginQueue(runtime.GOMAXPROCS(0))}
}

// kubeconfig is read once. One with a context for each cluster of a fleet is large.
type kubeconfig struct {
	*clientcmd.ClientConfigLoadingRules
	load func() (*clientcmdapi.Config, error)
}

// Load implements clientcmd.ClientConfigLoader.
func (k *kubeconfig) Load() (*clientcmdapi.Config, error) { return k.load() }

// CurrentContext returns that of the kubeconfig, where "" is the usual one. It is "" if there is none.
func CurrentContext(kubeconfig string) (string, error) {
	config, err := loadingRules(kubeconfig).Load()
	if err != nil {
		return "", fmt.Errorf("kubeconfig: %w", err)
	}
	return config.CurrentContext, nil
}

func loadingRules(kubeconfig string) *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	return rules
}

// Connect is a Connector's, for a run with one cluster.
func Connect(options Options) (*Client, error) { return NewConnector().Connect(options) }

// Connect finds the cluster as kubectl does. It sends no request, and runs no plugin.
func (c *Connector) Connect(options Options) (*Client, error) {
	client, err := c.connect(options)
	if clientcmd.IsEmptyConfig(err) {
		return nil, ErrNoConfig
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	return client, nil
}

func (c *Connector) connect(options Options) (*Client, error) {
	if c.kubeconfigs[options.Kubeconfig] == nil {
		rules := loadingRules(options.Kubeconfig)
		c.kubeconfigs[options.Kubeconfig] = &kubeconfig{rules, sync.OnceValues(rules.Load)}
	}
	overrides := &clientcmd.ConfigOverrides{CurrentContext: options.Context}
	overrides.AuthInfo.Impersonate = options.As
	overrides.AuthInfo.ImpersonateGroups = options.AsGroups
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.kubeconfigs[options.Kubeconfig], overrides).ClientConfig()
	if err != nil {
		return nil, err
	}
	// Callers bound their own concurrency, and the API server has priority and fairness.
	config.QPS = -1
	config.UserAgent = fieldManager
	config.WarningHandler = rest.NoWarnings{}
	// client-go repeats only reads, and its timeout would cut off a long list that is still arriving.
	// Each of aicr's writes can be repeated: it is idempotent, or has a resourceVersion and then ends in a conflict.
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transfer.Transport{Base: next, IdleTimeout: options.RequestTimeout, Buffered: true}
	})
	if !needsPlugin(config) {
		httpClient, err := rest.HTTPClientFor(config)
		if err != nil {
			return nil, err
		}
		return newClient(config, httpClient)
	}
	return c.connectWithPlugin(config, options.RequestTimeout)
}

// needsPlugin goes by client-go's rule, by which any other credential in the entry wins.
func needsPlugin(config *rest.Config) bool {
	others := config.BearerToken + config.BearerTokenFile + config.Username + config.CertFile + string(config.CertData)
	return config.ExecProvider != nil && config.AuthProvider == nil && others == ""
}

func (c *Connector) connectWithPlugin(config *rest.Config, timeout time.Duration) (*Client, error) {
	p, err := newPlugin(config, c.queue)
	if err != nil {
		return nil, err
	}
	key := p.key()
	if c.plugins[key] == nil {
		c.plugins[key] = p
	}
	config.ExecProvider = nil
	transport := &login{plugin: c.plugins[key], config: config, timeout: timeout}
	client, err := newClient(config, &http.Client{Transport: transport})
	if err != nil {
		return nil, err
	}
	client.login = transport
	return client, nil
}
