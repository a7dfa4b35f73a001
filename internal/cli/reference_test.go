package cli_test

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/cli"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

var update = flag.Bool("update", false, "rewrite the command reference and the scripts' expected files")

func describe(page *strings.Builder, cmd *cobra.Command) {
	if !cmd.HasSubCommands() {
		fmt.Fprintf(page, "\n## %s\n\n%s.\n\n```\n%s\n```\n", cmd.CommandPath(), cmd.Short, cmd.UseLine())
		if cmd.Long != "" {
			fmt.Fprintf(page, "\n%s\n", cmd.Long)
		}
		examples := strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")
		fmt.Fprintf(page, "\n```sh%s\n```\n\n```\n%s```\n", examples, cli.FlagHelp(cmd))
	}
	for _, sub := range cmd.Commands() {
		if sub.Name() != "completion" { // cobra wrote its help
			describe(page, sub)
		}
	}
}

func TestCommandReferenceIsCurrent(t *testing.T) {
	root := cli.New("", &terminal.UI{})
	var page strings.Builder
	fmt.Fprintf(&page, "# Commands\n\n`make docs` writes this page from the commands' own help.\n\n%s\n", root.Long)
	page.WriteString("\n`aicr completion bash|zsh|fish|powershell` prints a completion script. " +
		"It knows recipes, components, placeholders and operands.\n")
	describe(&page, root)
	path := testenv.Path("docs", "reference", "commands.md")
	if *update {
		testenv.Write(t, path, page.String())
	}
	assert.Equal(t, page.String(), testenv.Read(t, path), "run make docs")
}

func TestHelpIsGroupedAndHasEachFlagOnce(t *testing.T) {
	assert.Regexp(t, `(?s)Build and ship a bundle:\n  bundle .*Run it on one cluster:\n  check .*Run it on many:\n  init `,
		clitest.Run(t, 0, "--help").Out)
	assert.Regexp(t, `(?s)Flags:\n.*--wait.*Site: where pods run:\n +--toleration.*Cluster:\n`, clitest.Run(t, 0, "install --help").Out)
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		help := cli.FlagHelp(cmd)
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			assert.Len(t, regexp.MustCompile(`(?m)^  (-\w,|   ) --`+f.Name+`[ \[]`).FindAllString(help, -1), 1, "%s --%s", cmd.Name(), f.Name)
		})
		for section := range strings.SplitSeq(help, "\n\n") {
			assert.LessOrEqual(t, strings.Count(section, "\n"), 13, "%s has a long list of flags with no subject", cmd.Name())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(cli.New("", &terminal.UI{}))
}
