package command

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/engine/compat"
)

const (
	// lookUpTimeout is how long a registry has to answer for one image.
	lookUpTimeout = 5 * time.Second
	// lookUpsAtOnce bounds the requests for one cluster.
	lookUpsAtOnce = 16
)

// DriverImages asks the registries for each driver image that a node would newly pull. Its only error is the context's.
// A nil Upstream has no answers.
func (u *Upstream) DriverImages(ctx context.Context, in compat.Input) (compat.ImageAnswers, error) {
	if u == nil {
		return nil, nil
	}
	images := compat.ImagesToLookUp(in)
	answers, err := parallel.Map(ctx, lookUpsAtOnce, images, func(ctx context.Context, image string) (compat.ImageAnswer, error) {
		return u.images.Do(ctx, image, func() (compat.ImageAnswer, error) { return u.lookUp(ctx, image), ctx.Err() })
	})
	if err != nil {
		return nil, err
	}
	byImage := compat.ImageAnswers{}
	for i, image := range images {
		byImage[image] = answers[i]
	}
	return byImage, nil
}

// lookUp words a failure alike for all images of a registry, so that they make one note.
func (u *Upstream) lookUp(ctx context.Context, image string) compat.ImageAnswer {
	if u.Offline {
		return compat.ImageAnswer{Unanswered: "--offline is set"}
	}
	host, _, _ := strings.Cut(image, "/")
	silence := compat.ImageAnswer{Unanswered: fmt.Sprintf("%s did not answer within %s", host, lookUpTimeout)}
	if _, isSilent := u.silent.Load(host); isSilent {
		return silence
	}
	limited, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	found, architectures, err := u.Registry.Remote().LookUp(limited, image)
	if err == nil {
		return compat.ImageAnswer{Found: found, Architectures: architectures}
	}
	if limited.Err() != nil && ctx.Err() == nil {
		u.silent.Store(host, true)
		return silence
	}
	failure := compat.ImageAnswer{Unanswered: "the request to " + host + " failed"}
	if hinted, isHinted := errors.AsType[*hint.Error](err); isHinted && hinted.Hint != "" {
		failure.Unanswered += ": " + hinted.Hint
	}
	return failure
}
