package componentspec

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestInvalidCharts(t *testing.T) {
	t.Parallel()
	const repository = "https://charts.example.com"
	for _, tc := range []struct {
		want string
		c    Chart
	}{
		{"Flux cannot fetch", Chart{Repository: "file:///charts"}},
		{"ci:xxxxx@example.com holds credentials", Chart{Repository: "https://ci:s3cret@example.com"}},
		{"invalid chart name", Chart{Repository: repository, Name: "../a"}},
		{"no chart version", Chart{Repository: repository, Name: "a"}},
		{"not one exact version", Chart{Repository: repository, Name: "a", Version: "1.x"}},
	} {
		t.Run(tc.want, func(t *testing.T) {
			t.Parallel()
			assert.ErrorContains(t, tc.c.Validate(), tc.want)
		})
	}
}
