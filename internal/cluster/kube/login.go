package kube

import (
	"context"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// login sends each request with a plugin's credential.
type login struct {
	plugin *plugin
	// config has no credentials.
	config  *rest.Config
	timeout time.Duration

	mu sync.Mutex
	// transport is made for one credential, since a certificate belongs to the connection.
	transport         http.RoundTripper
	madeFor, rejected *credential
}

// RoundTrip implements http.RoundTripper. After a 401, the next request runs the plugin again.
func (l *login) RoundTrip(request *http.Request) (*http.Response, error) {
	transport, used, err := l.transportNow(request.Context(), l.timeout)
	if err != nil {
		return nil, err
	}
	response, err := transport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.rejected = used
	}
	return response, err
}

func (l *login) transportNow(ctx context.Context, timeout time.Duration) (http.RoundTripper, *credential, error) {
	l.mu.Lock()
	rejected := l.rejected
	l.mu.Unlock()
	c, err := l.plugin.credential(ctx, timeout, rejected)
	if err != nil {
		return nil, nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if c != l.madeFor {
		config := rest.CopyConfig(l.config)
		config.BearerToken = c.Token
		config.CertData = []byte(c.ClientCertificateData)
		config.KeyData = []byte(c.ClientKeyData)
		transport, err := rest.TransportFor(config)
		if err != nil {
			return nil, nil, err
		}
		l.transport = transport
		l.madeFor = c
	}
	return l.transport, c, nil
}

// LogIn runs the kubeconfig's credential plugin, if it has one, ahead of the first request. The timeout starts with the plugin's turn.
func (c *Client) LogIn(ctx context.Context, timeout time.Duration) error {
	if c.login == nil {
		return nil
	}
	_, _, err := c.login.transportNow(ctx, timeout)
	return err
}
