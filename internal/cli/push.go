package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/oci"
)

type pushFlags struct {
	registry registryFlags
	options  oci.PushOptions
}

func (p *pushFlags) bind(cmd *cobra.Command, u *terminal.UI) {
	cmd.Flags().StringVar(&p.options.Source, "source", "", "annotate the artifact with the `URL` of the recipe's repository")
	cmd.Flags().StringVar(&p.options.Revision, "revision", "", "annotate the artifact with the `COMMIT` that it was built from")
	cmd.Flags().BoolVar(&p.options.Force, "force", false, "move the tag even if it holds other content")
	p.registry.bind(cmd, u)
}

// to pushes b to result's reference, and pins that to the digest.
func (p *pushFlags) to(ctx context.Context, b *bundle.Bundle, result *written) error {
	if text := os.Getenv("SOURCE_DATE_EPOCH"); text != "" {
		seconds, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return fmt.Errorf("SOURCE_DATE_EPOCH is %q: set it to a number of seconds, or unset it", text)
		}
		p.options.Created = time.Unix(seconds, 0)
	}
	artifact, err := p.registry.get().Push(ctx, b, result.Reference, p.options)
	result.Reference = artifact.Reference()
	result.Digest = artifact.Digest
	return err
}

// pushed leaves the placeholders to the JSON. Whoever has built the bundle has just seen them.
type pushed struct{ *written }

func (p *pushed) Describe(doc *report.Doc) { doc.Table(nil, p.rows("Written to")) }

func newPush(u *terminal.UI) *cobra.Command {
	var out output
	var push pushFlags
	cmd := &cobra.Command{
		Use:     "push BUNDLE oci://REF",
		Short:   "Push a bundle to an OCI registry",
		Long:    "Pushing the same content again succeeds. Moving a tag to other content needs --force.",
		Example: `  aicr push ./bundle oci://registry.example.com/gpu/stack:1.1.0 --format json`,
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := oci.CheckReference(args[1]); err != nil {
				return err
			}
			src, err := bundlesource.OpenToPassOn(cmd.Context(), push.registry.get(), args[0])
			if err != nil {
				return err
			}
			result := newWritten(src.Bundle, args[1])
			if err := push.to(cmd.Context(), src.Bundle, result); err != nil {
				return err
			}
			return out.print(&pushed{result})
		},
	}
	push.bind(cmd, u)
	out.bind(cmd, u)
	return cmd
}
