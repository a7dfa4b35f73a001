package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/engine/finding"
)

type versionInfo struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	finding.Report
}

func (v *versionInfo) Describe(doc *report.Doc) {
	doc.Text("aicr " + v.Version + " " + v.Platform + " " + v.Go)
}

func newVersion(version string, u *terminal.UI) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use: "version", Short: "Print aicr's version", Example: "  aicr version",
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			if info, ok := debug.ReadBuildInfo(); ok {
				version = cmp.Or(version, info.Main.Version)
			}
			return out.print(&versionInfo{Version: cmp.Or(version, "(devel)"), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH})
		},
	}
	out.bind(cmd, u)
	return cmd
}
