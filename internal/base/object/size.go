package object

import (
	"fmt"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
)

const (
	// MaxSize is the API server's limit on a ConfigMap, and about what etcd takes of any object.
	MaxSize = 1 << 20
	// kubectl apply copies an object into an annotation, which has this limit.
	maxClientSideSize = 256 << 10
)

// CheckSize refuses an object that no cluster would store, and warns of one that needs a server-side apply.
func CheckSize(o Object) (warnings []string, err error) {
	size := len(values.JSON(o))
	switch {
	case size > MaxSize:
		return nil, hint.Errorf("%s would be %d KiB, and a cluster stores %d KiB", o.Key(), size>>10, MaxSize>>10).
			WithHint("keep large data such as dashboards in ConfigMaps of its own")
	case size > maxClientSideSize:
		const advice = "use aicr install, Flux, or kubectl apply --server-side"
		return []string{fmt.Sprintf("%s is %d KiB, too large for plain kubectl apply; %s", o.Key(), size>>10, advice)}, nil
	}
	return nil, nil
}
