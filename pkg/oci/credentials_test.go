package oci_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/oci"
)

func TestAPrivateCA(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(registry.New(registry.Logger(quiet)))
	server.Config.ErrorLog = quiet
	server.StartTLS()
	defer server.Close()
	reference := strings.Replace(server.URL, "https", "oci", 1) + "/gpu:1"
	_, err := new(oci.Client).Push(t.Context(), sample("a"), reference, oci.PushOptions{})
	require.ErrorContains(t, err, "add --ca-file")

	ca := testenv.Write(t, filepath.Join(t.TempDir(), "ca.pem"),
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	_, err = (&oci.Client{CAFile: ca}).Push(t.Context(), sample("a"), reference, oci.PushOptions{})
	require.NoError(t, err)

	plain := httptest.NewServer(registry.New(registry.Logger(quiet)))
	defer plain.Close()
	_, _, err = new(oci.Client).Pull(t.Context(), strings.Replace(plain.URL, "http", "oci", 1)+"/gpu:1")
	assert.ErrorContains(t, err, "add --plain-http")
}

// tokens stands before a registry, and issues tokens that expire after a few requests.
type tokens struct {
	next http.Handler
	// password, unless "", is what a token takes.
	password string

	mu sync.Mutex
	// left is how many requests each token has left.
	left []int
}

func (k *tokens) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	token, err := strconv.Atoi(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	k.mu.Lock()
	valid := err == nil && k.left[token] > 0
	if valid {
		k.left[token]--
	} else if r.URL.Path == "/token" {
		token, k.left = len(k.left), append(k.left, 6+len(k.left)) // equal lives could end at the same step of every try
	}
	k.mu.Unlock()
	switch {
	case r.URL.Path == "/token" && password == k.password:
		fmt.Fprintf(w, `{"token": "%d"}`, token)
	case valid:
		k.next.ServeHTTP(w, r)
	default:
		w.Header().Set("Www-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",service="test"`, r.Host))
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func TestCredentialHelpers(t *testing.T) {
	dir := t.TempDir()
	store := registry.New(registry.Logger(quiet))
	public := httptest.NewServer(&tokens{next: store})
	private := httptest.NewServer(&tokens{next: store, password: "s3cret"})
	defer public.Close()
	defer private.Close()
	helper := testenv.Write(t, filepath.Join(dir, "docker-credential-present"),
		"#!/bin/sh\necho '{\"Username\": \"ci\", \"Secret\": \"s3cret\"}'\n")
	require.NoError(t, os.Chmod(helper, 0o755))
	t.Setenv("PATH", dir)
	config := func(name string) string {
		return testenv.Write(t, filepath.Join(dir, name+".json"), `{"credsStore": "`+name+`"}`)
	}

	_, err := (&oci.Client{RegistryConfig: config("present")}).Push(t.Context(), sample("a"), host(private)+"/gpu:1", oci.PushOptions{})
	require.NoError(t, err)

	var warning string
	client := &oci.Client{RegistryConfig: config("absent"), Warn: func(s string) { warning = s }}
	_, _, err = client.Pull(t.Context(), host(public)+"/gpu:1")
	require.NoError(t, err)
	assert.Contains(t, warning, "anonymously")
	_, _, err = client.Pull(t.Context(), host(private)+"/gpu:1")
	assert.ErrorContains(t, err, "docker-credential-absent")
	assert.ErrorContains(t, err, "absent.json")
}
