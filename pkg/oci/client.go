// Package oci pushes, pulls and mirrors bundles and charts as OCI artifacts.
package oci

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/ocirepo"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/transfer"
)

// Client talks to registries. The zero value uses Docker's credentials and the system's certificates.
// Do not copy a Client after its first use.
type Client struct {
	// PlainHTTP, unless nil, says whether a registry that has no TLS is reached over HTTP. Otherwise only localhost is, as with oras.
	PlainHTTP *bool
	// PlainHTTPFor, unless empty, are references to the only registries that PlainHTTP allows HTTP for.
	PlainHTTPFor []string
	// CAFile holds certificates to trust besides the system's.
	CAFile string
	// RegistryConfig takes the place of Docker's config.json.
	RegistryConfig string
	// MoreConfigs are further credential files, tried when the first has no entry. They need not exist.
	MoreConfigs []string
	// IdleTimeout is how long a request may go without progress. The zero value gives 25 seconds.
	IdleTimeout time.Duration
	// Warn, unless nil, is told of problems that do not stop the work.
	Warn func(string)

	once       sync.Once
	auth, bulk *auth.Client
	setupErr   error
	mu         sync.Mutex
	helperErr  error
	hasTLS     parallel.Once[string, bool]
}

func (c *Client) warn(format string, args ...any) {
	if c.Warn != nil {
		c.Warn(fmt.Sprintf(format, args...))
	}
}

// HTTPClient returns a client that trusts CAFile, retries after 429 and 5xx answers, and ends a request that makes no progress.
// adjust, unless nil, may change its TLS settings.
func (c *Client) HTTPClient(adjust func(*tls.Config) error) (*http.Client, error) {
	transport, err := c.transport(adjust)
	if err != nil {
		return nil, err
	}
	transport.DialContext = transfer.Dial
	return &http.Client{Transport: transfer.Transport{Base: transport, IdleTimeout: c.idleTimeout()}}, nil
}

// clientForImages keeps the system's send buffers, without which a distant registry takes only a few MB a second.
func (c *Client) clientForImages() (*http.Client, error) {
	transport, err := c.transport(nil)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = 16
	transport.WriteBufferSize = 256 << 10
	watched := transfer.Transport{Base: transport, IdleTimeout: c.idleTimeout(), SlowCommits: true}
	return &http.Client{Transport: referrersFallback{watched}}, nil
}

func (c *Client) idleTimeout() time.Duration { return cmp.Or(c.IdleTimeout, transfer.IdleTimeout) }

func (c *Client) transport(adjust func(*tls.Config) error) (*http.Transport, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CAFile != "" {
		pem, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--ca-file: %w", err)
		}
		config.RootCAs, err = x509.SystemCertPool()
		if err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--ca-file %s holds no certificate: give one in PEM form", c.CAFile)
		}
	}
	if adjust != nil {
		if err := adjust(config); err != nil {
			return nil, err
		}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = config
	return transport, nil
}

func (c *Client) setup() error {
	client, err := c.HTTPClient(nil)
	if err != nil {
		return err
	}
	client.Transport = referrersFallback{client.Transport}
	store, err := c.credentialStore()
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", c.configName(), err)
	}
	var more []credentials.Store
	for _, file := range c.MoreConfigs {
		extra, err := credentials.NewStore(file, credentials.StoreOptions{})
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", file, err)
		}
		more = append(more, extra)
	}
	lookup := credentials.Credential(credentials.NewStoreWithFallbacks(store, more...))
	c.auth = &auth.Client{Client: client, Cache: auth.NewCache(), Credential: func(ctx context.Context, host string) (auth.Credential, error) {
		credential, err := lookup(ctx, host)
		if err == nil {
			return credential, nil
		}
		// A public artifact needs no credentials, so a broken helper must not stop the pull.
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.helperErr == nil {
			c.helperErr = fmt.Errorf("the credential helper in %s failed: %w", c.configName(), err)
			c.warn("%v; trying %s anonymously", c.helperErr, host)
		}
		return auth.EmptyCredential, nil
	}}
	c.auth.SetUserAgent("aicr")
	// A digest is that of the stored bytes, so net/http must not unpack a layer that comes with Content-Encoding: gzip.
	c.auth.Header.Set("Accept-Encoding", "identity")
	c.bulk = new(*c.auth)
	c.bulk.Client, err = c.clientForImages()
	return err
}

func (c *Client) credentialStore() (credentials.Store, error) {
	if c.RegistryConfig == "" {
		if os.Getenv("DOCKER_CONFIG") == "" && !hasDockerFolder() {
			return credentials.NewMemoryStore(), nil
		}
		return credentials.NewStoreFromDocker(credentials.StoreOptions{})
	}
	// NewStore takes a missing file for an empty one, which would hide a mistyped path.
	if _, err := os.Stat(c.RegistryConfig); err != nil {
		return nil, err
	}
	return credentials.NewStore(c.RegistryConfig, credentials.StoreOptions{})
}

// hasDockerFolder is false too where there is no home, or it is another user's, as in many containers.
func hasDockerFolder() bool {
	home, err := os.UserHomeDir()
	if err == nil {
		_, err = os.Stat(filepath.Join(home, ".docker"))
	}
	return err == nil
}

func (c *Client) configName() string {
	return cmp.Or(c.RegistryConfig, cmp.Or(os.Getenv("DOCKER_CONFIG"), "~/.docker")+"/config.json")
}

func (c *Client) repository(ref registry.Reference) (*remote.Repository, error) {
	c.once.Do(func() { c.setupErr = c.setup() })
	// Many registries forbid the deletion that tidying a referrers index would need.
	return &remote.Repository{Client: c.auth, Reference: ref, PlainHTTP: c.IsPlainHTTP(ref.Registry), SkipReferrersGC: true}, c.setupErr
}

// referrersFallback turns the other answers of a registry without the referrers API into the 404 after which oras reads tags.
// It lies below the auth.Client: oras keeps a manifest for a second try only if a repository's client has just that type.
type referrersFallback struct{ base http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (f referrersFallback) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := f.base.RoundTrip(request)
	for request.Response != nil { // back to the request that was redirected
		request = request.Response.Request
	}
	if err != nil || path.Base(path.Dir(request.URL.Path)) != "referrers" {
		return response, err
	}
	switch response.StatusCode {
	case http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented:
		response.StatusCode = http.StatusNotFound
	}
	return response, nil
}

// Remote returns the client for what is not a bundle or a chart: signatures, tags and images.
func (c *Client) Remote() ocirepo.Client {
	return ocirepo.Client{Attempt: c.attempt, Repository: func(ref registry.Reference) (*remote.Repository, error) {
		repo, err := c.repository(ref)
		repo.Client = c.bulk
		return repo, err
	}}
}

// attempt runs f again after a connection is cut or stalls, which the transport cannot do once a body is under way.
// Each f is safe to repeat: blobs are addressed by content, and a tag is written last.
func (c *Client) attempt(ctx context.Context, what string, f func() error) error {
	err := transfer.Retry(ctx, isBroken, f)
	if err != nil {
		return &hint.Error{Err: fmt.Errorf("%s: %w", what, err), Hint: c.advice(err)}
	}
	return nil
}

func isBroken(err error) bool {
	// The transport cannot send a streamed upload twice. And an upload reuses the token that began it, which may have expired.
	// The registry chooses an upload's path, so only the query tells it from a manifest.
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		status := response.StatusCode
		return response.Method == http.MethodPut && (status == http.StatusTooManyRequests || status >= 500 ||
			status == http.StatusUnauthorized && response.URL.Query().Has("digest"))
	}
	return transfer.IsBroken(err)
}

// advice returns the hint for a failed request, or "".
func (c *Client) advice(err error) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var status int
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		status = response.StatusCode
	}
	denied := (status == http.StatusUnauthorized && !isBroken(err)) || status == http.StatusForbidden ||
		errors.Is(err, auth.ErrBasicCredentialNotFound)
	switch {
	case denied && c.helperErr != nil:
		return fmt.Sprintf("the registry wants credentials, and %v\ninstall the helper, or remove it from that file", c.helperErr)
	case denied:
		return fmt.Sprintf("the registry refused the credentials in %s; log in with docker login or oras login", c.configName())
	case errors.Is(err, http.ErrSchemeMismatch) && c.PlainHTTP != nil && *c.PlainHTTP:
		return "this registry does not speak TLS, and --plain-http is only for those that the command line names, if it names any\n" +
			"use a folder in place of each oci:// reference, by way of aicr pull or aicr mirror"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "this registry does not speak TLS; add --plain-http"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "for a private CA, add --ca-file"
	case ocirepo.NeedsRepository(err):
		return "this registry does not create a repository on a push: create it, and run the command again"
	case errors.Is(err, content.ErrMismatchedDigest):
		return "what is stored there is damaged: push or mirror it to that place again"
	case errors.Is(err, errdef.ErrNotFound):
		return "check the name and the tag"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return "make room, and run the command again"
	case transfer.IsStalled(err):
		return "the registry does not answer; check it and the network, and run the command again"
	case status == http.StatusTooManyRequests, status >= 500, isBroken(err):
		return "the registry kept failing; it is safe to run the command again"
	case errors.As(err, new(*net.OpError)):
		return "check the registry's address and the network"
	}
	return ""
}
