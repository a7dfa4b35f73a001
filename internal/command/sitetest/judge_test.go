package sitetest

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"aicr.example/aicr/internal/cluster/kube"
)

func TestHowARunStands(t *testing.T) {
	t.Parallel()
	const (
		failed  = `{type: Failed, status: "True", reason: BackoffLimitExceeded, message: too often}`
		late    = `{type: FailureTarget, status: "True", reason: DeadlineExceeded, message: too long}`
		crashed = "containerStatuses: [{name: a, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]"
	)
	for _, c := range []struct {
		name, condition, pod, event string
		fails                       bool
		says, logOf                 string
	}{
		{name: "new", says: noPodYet},
		{name: "starting", pod: "phase: Pending", says: "its pod is starting"},
		{name: "a failed pod may be tried again", pod: "phase: Failed, " + crashed, says: "it runs"},
		{name: "killed", condition: failed, pod: crashed, fails: true, says: "its container a exited with 137: OOMKilled", logOf: "a"},
		{
			name: "an init container", condition: failed, fails: true, says: "its container i exited with 1", logOf: "i",
			pod: "containerStatuses: [{name: a}], initContainerStatuses: [{name: i, state: {terminated: {exitCode: 1, reason: Error}}}]",
		},
		{name: "past its deadline", condition: late, pod: crashed, fails: true, says: "it has failed: too long", logOf: "a"},
		{name: "its pod is gone", condition: late, fails: true, says: "it has failed: too long"},
		{name: "rejected", condition: failed, pod: "message: no healthy devices", fails: true, says: "its pod has failed: no healthy devices"},
		{
			name: "a missing Secret", pod: "containerStatuses: [{name: a, state: {waiting: {reason: CreateContainerConfigError, message: no key}}}]",
			fails: true, says: "its container a cannot start: CreateContainerConfigError: no key",
		},
		{name: "denied", event: "Error creating: a webhook denied it", fails: true, says: "its pod is refused: a webhook denied it"},
		{name: "a full quota", event: "a is forbidden: exceeded quota", says: "its pod cannot be created yet: a is forbidden: exceeded quota"},
		{name: "a webhook that is down", event: "failed calling webhook", says: "its pod cannot be created yet: failed calling webhook"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var seen observed
			require.NoError(t, yaml.UnmarshalStrict([]byte("["+c.condition+"]"), &seen.job.Status.Conditions))
			if c.pod != "" {
				require.NoError(t, yaml.UnmarshalStrict([]byte("[{status: {"+c.pod+"}}]"), &seen.pods))
			}
			if c.event != "" {
				seen.refusals = []corev1.Event{{Message: c.event}}
			}
			result, log := seen.judge()
			assert.False(t, result.Passed)
			assert.Equal(t, c.fails, result.Failed)
			assert.Equal(t, c.says, result.Says)
			assert.Equal(t, c.logOf, log.Container)
			assert.Equal(t, c.fails && c.logOf == "", len(result.Evidence.Lines) > 0, "a failure without a log says why")
		})
	}
}

func TestALogIsCutAndRedacted(t *testing.T) {
	t.Parallel()
	lines := quoteLog(kube.LogRef{}, strings.Repeat("noise\n", 50)+"\x1b[31mpassword=planted\r\n\n"+strings.Repeat("x ", 500), nil).Lines
	require.Len(t, lines, tailLines)
	assert.Equal(t, "password=(hidden)", lines[tailLines-2])
	assert.Len(t, []rune(lines[tailLines-1]), longestLine+1)
	assert.Equal(t, []string{"no route"}, quoteLog(kube.LogRef{}, "", errors.New("no route")).Lines)
}
