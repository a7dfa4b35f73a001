package testenv

import (
	"encoding/base64"
	"fmt"
	"net"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// The bearer tokens of a ControlPlane: an administrator, and the user "limited", who starts with no permissions.
const (
	AdminToken   = "admin-token"
	LimitedToken = "limited-token"
)

// lessGC trades memory for time: Kubernetes' programs otherwise spend much of their short life in the garbage collector.
var lessGC = []string{"GOGC=400"}

// ControlPlane is a real API server on etcd. It has Node objects and no kubelet.
type ControlPlane struct {
	URL, Kubeconfig string
}

// Kubeconfig writes one for the server at url, and returns its path.
func Kubeconfig(t testing.TB, url, token string) string {
	t.Helper()
	return Write(t, filepath.Join(t.TempDir(), "kubeconfig"), fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "test",
"clusters": [{"name": "test", "cluster": {"server": %q, "insecure-skip-tls-verify": true}}],
"users": [{"name": "test", "user": {"token": %q}}],
"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "default"}}]}`, url, token))
}

// StartAPIServer starts etcd and kube-apiserver, with flags added to the latter's.
func StartAPIServer(t testing.TB, flags ...string) ControlPlane {
	t.Helper()
	etcd := Tool(t, "etcd")
	apiServer := Tool(t, "kube-apiserver")
	dir := t.TempDir()
	store := "http://" + Address(t)
	peer := "http://" + Address(t)
	Start(t, lessGC, etcd, "--data-dir", filepath.Join(dir, "etcd"), "--unsafe-no-fsync", "--heartbeat-interval=10", "--election-timeout=100",
		"--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	certificate, key := selfSigned(t, "localhost")
	certificateFile := Write(t, filepath.Join(dir, "certificate"), string(certificate))
	keyFile := Write(t, filepath.Join(dir, "key"), string(key))
	tokens := Write(t, filepath.Join(dir, "tokens"), AdminToken+",admin,1,system:masters\n"+LimitedToken+",limited,2\n")
	address := Address(t)
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	Start(t, lessGC, apiServer, append([]string{
		"--etcd-servers", store, "--bind-address", host, "--advertise-address", host, "--secure-port", port,
		"--tls-cert-file", certificateFile, "--tls-private-key-file", keyFile, "--enable-priority-and-fairness=false",
		"--kubelet-preferred-address-types", "InternalIP",
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24", "--allow-privileged",
		"--token-auth-file", tokens, "--authorization-mode", "RBAC",
		"--service-account-issuer", "https://" + address, "--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
		// Without a kubelet, no node would ever lose the not-ready taint.
		"--disable-admission-plugins", "TaintNodesByCondition,ServiceAccount",
	}, flags...)...)
	plane := ControlPlane{URL: "https://" + address}
	plane.Kubeconfig = Kubeconfig(t, plane.URL, AdminToken)
	server, err := discovery.NewDiscoveryClientForConfig(plane.Config())
	require.NoError(t, err)
	Eventually(t, func() error { return server.RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error() })
	return plane
}

// Config is for a client that acts as the administrator, with no limit on its rate.
func (p ControlPlane) Config() *rest.Config {
	return &rest.Config{Host: p.URL, BearerToken: AdminToken, TLSClientConfig: rest.TLSClientConfig{Insecure: true}, QPS: -1}
}

// StartControllers starts the controller manager and the scheduler.
func (p ControlPlane) StartControllers(t testing.TB) {
	t.Helper()
	shared := []string{"--kubeconfig", p.Kubeconfig, "--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=500"}
	Start(t, lessGC, Tool(t, "kube-controller-manager"), append(shared,
		"--controllers=daemonset,deployment,replicaset,job,garbagecollector,namespace,resourcequota,disruption")...)
	Start(t, lessGC, Tool(t, "kube-scheduler"), shared...)
}

// Registry is a real OCI registry that speaks plain HTTP.
type Registry struct {
	// Host is localhost:PORT, which aicr, oras and cosign reach without TLS.
	Host string
	// Config is a Docker config.json with its password.
	Config string
	// Dir holds its content.
	Dir  string
	Stop func()
}

// StartRegistry starts docker-registry, with a password unless it is open.
func StartRegistry(t testing.TB, open bool) Registry {
	t.Helper()
	dir := t.TempDir()
	address := Address(t)
	config := fmt.Sprintf("version: 0.1\nlog: {level: error}\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: %q}\n", dir, address)
	if !open {
		hash, err := bcrypt.GenerateFromPassword([]byte("s3cret"), bcrypt.MinCost)
		require.NoError(t, err)
		passwords := Write(t, filepath.Join(dir, "htpasswd"), "ci:"+string(hash)+"\n")
		config += fmt.Sprintf("auth: {htpasswd: {realm: test, path: %q}}\n", passwords)
	}
	_, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	r := Registry{Host: "localhost:" + port, Dir: dir}
	r.Stop = Start(t, nil, Tool(t, "docker-registry"), "serve", Write(t, filepath.Join(dir, "config.yml"), config))
	r.Config = Write(t, filepath.Join(dir, "docker", "config.json"),
		fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, r.Host, base64.StdEncoding.EncodeToString([]byte("ci:s3cret"))))
	AwaitListener(t, address)
	return r
}

// AwaitListener waits until a server that the test has started takes connections.
func AwaitListener(t testing.TB, address string) {
	t.Helper()
	Eventually(t, func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}
