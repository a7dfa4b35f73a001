// Package gcdelay puts off the first garbage collection of a program that imports it, unless GOGC is set.
//
// The libraries allocate 11 MiB as they start, and Go would collect four times on the way. Of the packages whose imports are ready,
// Go initialises the one with the first path, so this one comes before the large ones as long as it imports next to nothing.
package gcdelay

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstPercent has the first collection come at a heap of 32 MiB, in place of 4 MiB.
const firstPercent = 800

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(firstPercent)
	garbage := new(*byte) // the first collection frees it, and the later ones come as usual
	runtime.AddCleanup(garbage, restore, usual)
}

// restore leaves alone a percentage that a command has chosen meanwhile.
func restore(usual int) {
	if current := debug.SetGCPercent(usual); current != firstPercent {
		debug.SetGCPercent(current)
	}
}
