package startup

import (
	"os"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// Were the setting to stay, a large input would take several times the memory.
func TestOnlyTheFirstCollectionIsPutOff(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC is set, and has the last word")
	}
	percent := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	putOffCollection()
	assert.EqualValues(t, 400, percent())
	runtime.GC()
	assert.Eventually(t, func() bool { return percent() == 100 }, time.Minute, time.Millisecond)
}
