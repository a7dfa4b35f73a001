package ocirepo

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"aicr.example/aicr/internal/base/parallel"
)

// NeedsRepository reports whether a registry has refused to begin an upload since the repository has to be created first, as in ECR.
func NeedsRepository(err error) bool {
	response, ok := errors.AsType[*errcode.ErrorResponse](err)
	return ok && response.Method == http.MethodPost && response.StatusCode == http.StatusNotFound
}

// MissingRepositories returns the sorted names, without the host, of those repositories of the references that have to be created.
// It sends each an empty blob: to a read, a registry answers alike whether or not a push would create the repository.
func (c Client) MissingRepositories(ctx context.Context, references []string) (missing []string, err error) {
	var mu sync.Mutex
	err = parallel.Limited(ctx, transfers, references, func(ctx context.Context, reference string) error {
		repo, err := c.open(reference)
		if err != nil {
			return err
		}
		err = c.Attempt(ctx, "push to "+reference, func() error {
			_, err := oras.PushBytes(ctx, repo, ocispec.MediaTypeEmptyJSON, ocispec.DescriptorEmptyJSON.Data)
			return err
		})
		if !NeedsRepository(err) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		missing = append(missing, repo.Reference.Repository)
		return nil
	})
	slices.Sort(missing)
	return slices.Compact(missing), err
}
