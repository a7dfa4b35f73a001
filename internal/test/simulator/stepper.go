package simulator

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/NVIDIA/k8s-operator-libs/pkg/upgrade"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Stepper takes a driver upgrade to its end with no clock and nothing in the background, on an API server that has no controllers.
// It runs NVIDIA's state machine, and in between plays the DaemonSet controller and the kubelet, for the driver's pods alone.
type Stepper struct {
	cluster  *Cluster
	upgrades *upgrader
	// suffix ends the name of each new driver pod. The names decide in which order the nodes get their turn.
	suffix func() string
	writes atomic.Int64
	// deleted is set from the deletion of a pod until the DaemonSets have been looked at.
	deleted atomic.Bool
}

// NewStepper returns one for a cluster that has a ClusterPolicy. suffix gives the random end of a pod's name.
func NewStepper(t testing.TB, config *rest.Config, suffix func() string) *Stepper {
	t.Helper()
	s := &Stepper{suffix: suffix}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return stepperTransport{s, next} })
	api, err := client.New(config, client.Options{})
	require.NoError(t, err)
	s.cluster = &Cluster{t: t, config: config, api: api, cached: api}
	s.upgrades, err = s.cluster.newUpgrader(&record.FakeRecorder{})
	require.NoError(t, err)
	machine := s.upgrades.machine.(*upgrade.ClusterUpgradeStateManagerImpl)
	evictions := &oneByOne{PodManager: machine.PodManager, DrainManager: machine.DrainManager, api: api}
	machine.PodManager = evictions
	machine.DrainManager = evictions
	return s
}

// Deploy labels the nodes, and brings the drivers' DaemonSets up to date. A node that lacks a driver pod gets one.
func (s *Stepper) Deploy() {
	t := s.cluster.t
	t.Helper()
	v, err := s.cluster.operatorView(t.Context())
	require.NoError(t, err)
	require.NoError(t, s.cluster.labelNodes(t.Context(), v))
	for _, ds := range driverDaemonSets(v) {
		require.NoError(t, s.cluster.applyDaemonSet(t.Context(), ds))
	}
	require.NoError(t, s.syncDaemonSets(t.Context()))
}

// ErrCannotStart is the state machine's refusal to do anything, as a DaemonSet has more pods than it wants.
var ErrCannotStart = errors.New("driver DaemonSet should not have Unscheduled pods")

// Upgrade runs the state machine until a round of it writes nothing. No workload ends by itself meanwhile, and each timeout runs out.
func (s *Stepper) Upgrade(ctx context.Context) error {
	v, err := s.cluster.operatorView(ctx)
	if err != nil {
		return err
	}
	for {
		before := s.writes.Load()
		if err := s.upgrades.step(ctx, v); err != nil && err.Error() == ErrCannotStart.Error() {
			return ErrCannotStart
		} else if err != nil {
			return err
		}
		if s.deleted.Swap(false) {
			if err := s.syncDaemonSets(ctx); err != nil {
				return err
			}
		}
		if s.writes.Load() == before {
			return nil
		}
	}
}

// stepperTransport notes a Stepper's writes.
type stepperTransport struct {
	stepper *Stepper
	next    http.RoundTripper
}

func (t stepperTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet {
		t.stepper.writes.Add(1)
	}
	if r.Method == http.MethodDelete {
		t.stepper.deleted.Store(true)
	}
	response, err := t.next.RoundTrip(r)
	if err == nil && strings.HasSuffix(r.URL.Path, "/eviction") && response.StatusCode == http.StatusTooManyRequests {
		// No budget recovers here, so the operator would get this answer until its timeout. On the new one it gives up at once.
		err = errors.Join(errors.New("a disruption budget forbids the eviction"), response.Body.Close())
		return nil, err
	}
	return response, err
}
