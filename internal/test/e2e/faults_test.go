package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
)

func answer(code int) fault {
	return func(response http.ResponseWriter, _ *http.Request, _ func(http.ResponseWriter)) {
		http.Error(response, "fault", code)
	}
}

type faultCase struct {
	name  string
	fault fault
	flags string
	// mayFail allows a command to end in an error, as long as the next run completes it.
	mayFail bool
}

func TestAFaultAtAnyRequestEndsInSuccessOrAnError(t *testing.T) {
	t.Parallel()
	for _, test := range []faultCase{
		{name: "429", fault: answer(http.StatusTooManyRequests)},
		{name: "500", fault: answer(http.StatusInternalServerError)},
		{name: "410", fault: answer(http.StatusGone), mayFail: true},
		{name: "cut", fault: func(_ http.ResponseWriter, _ *http.Request, forward func(http.ResponseWriter)) {
			forward(httptest.NewRecorder()) // a write takes effect, and its answer is lost
			panic(http.ErrAbortHandler)
		}},
		{
			name:  "stall",
			fault: func(_ http.ResponseWriter, r *http.Request, _ func(http.ResponseWriter)) { <-r.Context().Done() },
			flags: " --request-timeout 200ms", mayFail: true,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			faultEachRequest(t, test)
		})
	}
}

func faultEachRequest(t *testing.T, f faultCase) {
	c := quietCluster(t)
	c.addNode("gpu-1", labelled...)
	c.addNode("legacy", append(labelled, "legacy-gpu=true")...)
	c.apply(string(values.JSON(daemonSet("default", "gpu-health", nil))))
	build(t, "bundle", "{name: skyhook-operator, enabled: false}")
	w := c.wire()
	type step struct {
		line             string
		status, requests int
		after            map[string]string
	}
	steps := []*step{
		{line: "install --toleration team:NoSchedule --exclude-nodes legacy-gpu=true --gpu-client ds/default/gpu-health"},
		{line: "status", status: 1}, {line: "check"}, {line: "diff bundle"},
		{line: "install --wait --timeout 1ms", status: 2}, {line: "uninstall --yes"},
	}
	longest := 0
	for round := range 2 { // the first makes the namespaces, which stay
		for _, s := range steps {
			r := w.run(t, -1, s.line)
			require.Equal(t, s.status, r.Status, "round %d: %s", round, r)
			s.requests = len(w.requests)
			s.after = c.snapshot()
			longest = max(longest, s.requests)
		}
	}
	runs := 0
	failed := 0
	w.fault = f.fault
	for w.faultAt = 0; w.faultAt < longest; w.faultAt++ {
		for i, s := range steps {
			writes := i == 0 || i == len(steps)-1
			if w.faultAt >= s.requests && !writes {
				continue
			}
			r := w.run(t, -1, s.line+f.flags)
			runs++
			if f.mayFail && r.Status == 2 && s.status != 2 {
				failed++
				if writes && !maps.Equal(s.after, c.snapshot()) {
					aicr(t, s.line)
				}
			} else {
				require.Equal(t, s.status, r.Status, "at request %d: %s\n%s", w.faultAt, s.line, r)
			}
			if writes {
				require.Equal(t, s.after, c.snapshot(), "at request %d: %s", w.faultAt, s.line)
			}
		}
	}
	t.Logf("%d runs, of which %d ended in an error", runs, failed)
}

func TestAListWhoseTokenExpiresStartsAgain(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	var nodes []object.Object
	for i := range 501 {
		nodes = append(nodes, nodeObject(t, fmt.Sprint("gpu-", i), labelled...))
	}
	c.create(nodes)
	build(t, "bundle", "")
	aicr(t, "install")
	w := c.wire()
	want := w.run(t, -1, "status")
	w.faultAt = slices.IndexFunc(w.requests, func(request string) bool { return strings.Contains(request, "continue=") })
	require.Positive(t, w.faultAt)
	w.fault = answer(http.StatusGone)
	assert.Equal(t, want, w.run(t, -1, "status"))
}
