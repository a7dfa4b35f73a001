// Package startup puts off the first garbage collection until the heap has 16 MiB, which most commands never reach.
// The libraries' own initialisation would otherwise set one off. Go initialises packages in the order of their
// import paths where dependencies allow, so this one runs before them.
package startup

import (
	"os"
	"runtime"
	"runtime/debug"
)

func init() {
	if os.Getenv("GOGC") == "" {
		putOffCollection()
	}
}

func putOffCollection() {
	debug.SetGCPercent(400) // the least heap that is collected is 4 MiB for each 100
	runtime.AddCleanup(new([64]byte), func(usual int) { debug.SetGCPercent(usual) }, 100)
}
