// Package parallel runs work side by side, and work that several callers need only once.
package parallel

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// inFlight is how many requests are under way at once.
const inFlight = 16

// Each is Limited for requests to an API server.
func Each[T any](ctx context.Context, list []T, f func(context.Context, T) error) error {
	return Limited(ctx, inFlight, list, f)
}

// Limited calls f for all of list, in order and limit at a time. It starts no further call after the first error.
func Limited[T any](ctx context.Context, limit int, list []T, f func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, element := range list {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return f(ctx, element)
		})
	}
	return group.Wait()
}

// All is Each for steps that differ.
func All(ctx context.Context, steps ...func(context.Context) error) error {
	return Each(ctx, steps, func(ctx context.Context, step func(context.Context) error) error { return step(ctx) })
}

// Map is Limited for calls that each have a result. It returns those in the order of list.
func Map[T, R any](ctx context.Context, limit int, list []T, f func(context.Context, T) (R, error)) ([]R, error) {
	results := make([]R, len(list))
	return results, Limited(ctx, limit, indexesOf(list), func(ctx context.Context, i int) (err error) {
		results[i], err = f(ctx, list[i])
		return err
	})
}

// Regardless is Limited for calls that keep their own failures, so that none of them stops another.
func Regardless[T any](limit int, list []T, f func(int, T)) {
	_ = Limited(context.Background(), limit, indexesOf(list), func(_ context.Context, i int) error { // none fails
		f(i, list[i])
		return nil
	})
}

func indexesOf[T any](list []T) (indexes []int) {
	for i := range list {
		indexes = append(indexes, i)
	}
	return indexes
}
