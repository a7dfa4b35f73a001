// Command demo runs the main job with nothing but Go: one bundle, a registry on loopback, two sites, a fleet, and a bad driver.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"

	"aicr.example/aicr/internal/cli"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/oci"
	"aicr.example/aicr/pkg/site"
)

//go:embed files
var files embed.FS

func main() {
	if err := runInTempDir(); err != nil {
		log.Fatal(err)
	}
}

// runInTempDir keeps the demo away from the user's files, charts and credentials.
func runInTempDir() error {
	dir, err := os.MkdirTemp("", "aicr-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	err = errors.Join(os.Chdir(dir), os.Unsetenv("AICR_CHART_DIR"), os.Setenv("AICR_CACHE_DIR", dir), os.Setenv("DOCKER_CONFIG", dir))
	if err != nil {
		return err
	}
	return run(context.Background(), os.Stdout)
}

// run works in the current folder.
func run(ctx context.Context, out io.Writer) error {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	reference := strings.Replace(server.URL, "http://127.0.0.1", "oci://localhost", 1) + "/gpu/stack:1.0.0"
	inputs, err := fs.Sub(files, "files")
	if err != nil {
		return err
	}
	errs := []error{os.CopyFS(".", inputs), testenv.WriteCharts("charts")}
	aicr := func(want int, line string) {
		fmt.Fprintf(out, "\n$ aicr %s\n", line)
		if status := cli.Run(ctx, "demo", strings.Fields(line), &terminal.UI{Out: out, Err: out}); status != want {
			errs = append(errs, fmt.Errorf("aicr %s: exit status %d", line, status))
		}
	}
	fmt.Fprintln(out, "== CI builds one bundle, and pushes it")
	aicr(0, "bundle --dynamic gpu-operator:daemonsets.tolerations "+
		"--accelerated-node-toleration dedicated=gpu:NoSchedule --output "+reference)
	for _, s := range []struct{ name, taint string }{{"east", "reserved-by:NoSchedule"}, {"west", "team=vision:NoSchedule"}} {
		fmt.Fprintf(out, "\n== The site %s adds its own taint\n", s.name)
		aicr(0, fmt.Sprintf("install %s --toleration %s --export %s", reference, s.taint, s.name))
		errs = append(errs, showTolerations(ctx, out, reference, s.name+"/site.yaml"))
	}
	fmt.Fprintln(out, "\n== Will the pods be scheduled? Before the toleration")
	aicr(1, "check "+reference+" --nodes nodes.yaml --offline")
	fmt.Fprintln(out, "\n== And after it")
	aicr(0, "check "+reference+" --nodes nodes.yaml --offline --site east/site.yaml")
	fmt.Fprintln(out, "\n== What would a newer driver do to a fleet? Small fixtures take the place of the charts")
	aicr(0, "bundle --dynamic-tolerations all --dynamic drivers --set gpu-operator:driver.version=580.173.02 --output old")
	aicr(0, "bundle --from old --set gpu-operator:driver.version=595.91.07 --output new")
	aicr(1, "fleet diff old new --base fleet.yaml --chart-dir charts --offline")

	fmt.Fprintln(out, "\n== Would the upgrade finish? A snapshot stands in for a cluster where a training job mounts /dev/shm")
	aicr(1, "diff old new --snapshot before.yaml --chart-dir charts --offline")
	fmt.Fprintln(out, "\n== The new driver does not build. A snapshot from after install --wait has stopped at its canary")
	aicr(1, "status --snapshot stopped.yaml")
	return errors.Join(errs...)
}

func showTolerations(ctx context.Context, out io.Writer, reference, siteFile string) error {
	b, _, err := new(oci.Client).Pull(ctx, reference)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(siteFile)
	if err != nil {
		return err
	}
	s, err := site.Parse(siteFile, data)
	if err != nil {
		return err
	}
	filled, err := site.Fill(b, s)
	if err != nil {
		return err
	}
	operator := filled.Components[len(filled.Components)-1]
	list, err := componentspec.TolerationPath{Path: gpuoperator.TolerationsPath}.List(operator.Values)
	fmt.Fprintf(out, "\nIts operands tolerate: %v\n", list)
	return err
}
