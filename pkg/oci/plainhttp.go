package oci

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
)

// probeTimeout is how long a registry has to show that it has TLS. A firewall may drop what is sent to port 443.
const probeTimeout = 5 * time.Second

func hostOf(reference string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(reference), Scheme), "/")
	return host
}

// IsPlainHTTP reports whether the client would reach the registry in reference without TLS.
// Where PlainHTTP allows that, it asks the registry once, since one command may name one with TLS and one without.
func (c *Client) IsPlainHTTP(reference string) bool {
	host := hostOf(reference)
	isListed := len(c.PlainHTTPFor) == 0 || slices.ContainsFunc(c.PlainHTTPFor, func(listed string) bool { return hostOf(listed) == host })
	switch {
	case c.PlainHTTP != nil && !*c.PlainHTTP:
		return false
	case c.PlainHTTP == nil || !isListed:
		return c.CAFile == "" && (host == "localhost" || strings.HasPrefix(host, "localhost:"))
	}
	hasTLS, _ := c.hasTLS.Do(context.Background(), host, func() (bool, error) { return c.answersOverTLS(host), nil }) // it never fails
	return !hasTLS
}

func (c *Client) answersOverTLS(host string) bool {
	transport, err := c.transport(nil)
	if err != nil {
		return false // the first real request reports that
	}
	defer transport.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+host+"/v2/", nil)
	if err != nil {
		return false
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		// A port that is named serves one protocol. Without one, 443 may be an ingress that has no certificate for this name.
		return errors.As(err, new(*tls.CertificateVerificationError)) && request.URL.Port() != ""
	}
	defer response.Body.Close()
	return response.StatusCode != http.StatusNotFound
}
