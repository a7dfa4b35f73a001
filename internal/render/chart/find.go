// Package chart finds and renders Helm charts. It is the only importer of Helm's engine.
package chart

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/helmpath"

	"aicr.example/aicr/internal/base/atomicfile"
	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/transfer"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/pkg/oci"
)

// ErrUnavailable marks a chart that could not be had, as opposed to one that is broken.
var ErrUnavailable = errors.New("cannot get the chart")

// Finder looks for a chart in Dirs, then in the cache, then in its repository. It is safe for concurrent use.
type Finder struct {
	// Dirs hold NAME-VERSION.tgz files or NAME-VERSION folders.
	Dirs []string
	// Offline keeps it from the network.
	Offline bool
	// Fresh keeps it from the cache, which may hold what a repository served long ago.
	Fresh    bool
	Registry *oci.Client

	found parallel.Once[componentspec.Chart, *Chart]
	// silent holds the error of each host that stopped answering, so that its other charts do not each wait as long.
	silent sync.Map
}

// HelmRegistryConfig is where helm registry login keeps credentials.
func HelmRegistryConfig() string {
	if path := os.Getenv("HELM_REGISTRY_CONFIG"); path != "" {
		return path
	}
	return helmConfigFile("registry", "config.json")
}

// helmConfigFile returns a file in Helm's configuration folder, or "" if it is out of reach, as in another user's home.
func helmConfigFile(elements ...string) string {
	path := helmpath.ConfigPath(elements...)
	if !filepath.IsAbs(path) && os.Getenv("HELM_CONFIG_HOME")+os.Getenv("XDG_CONFIG_HOME") == "" {
		return "" // with no home, Helm would look in the current folder
	}
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

// Chart is a loaded chart.
type Chart struct {
	// RegistryURL is the oci:// URL that an HTTP repository's index gave for the chart, or "".
	RegistryURL string
	// Path is the file or folder that it was read from, or "" if it was downloaded.
	Path string

	loaded *helmchart.Chart
	// archive is nil for a chart from a folder.
	archive []byte
}

// Find returns the chart, loading each only once.
func (f *Finder) Find(ctx context.Context, ref componentspec.Chart) (*Chart, error) {
	return f.found.Do(ctx, ref, func() (*Chart, error) { return f.find(ctx, ref) })
}

// Preload finds charts side by side, and returns those that can be had. Whoever asks for another later gets its error.
func (f *Finder) Preload(ctx context.Context, refs []componentspec.Chart) []*Chart {
	charts := make([]*Chart, len(refs))
	parallel.Regardless(len(refs), refs, func(i int, ref componentspec.Chart) {
		if ref.Name != "" {
			charts[i], _ = f.Find(ctx, ref)
		}
	})
	return slices.DeleteFunc(charts, func(c *Chart) bool { return c == nil })
}

func (f *Finder) find(ctx context.Context, ref componentspec.Chart) (*Chart, error) {
	var candidates []string
	for _, dir := range f.Dirs {
		bare := strings.TrimPrefix(ref.Version, "v")
		for _, version := range []string{ref.Version, bare, "v" + bare} {
			base := filepath.Join(dir, ref.Name+"-"+version)
			candidates = append(candidates, base+".tgz", base)
		}
	}
	cached, hasCache := cachePath(ref)
	if hasCache && !f.Fresh {
		candidates = append(candidates, cached)
	}
	for _, path := range candidates {
		if _, err := os.Stat(path); err != nil {
			continue
		}
		c, err := loadPath(path, ref)
		if err == nil {
			if path == cached {
				address, _ := os.ReadFile(cached + registryURLSuffix) // most charts have none
				c.RegistryURL = string(address)
			}
			c.Path = path
			return c, nil
		}
		if path != cached { // a damaged cache entry is fetched again
			return nil, fmt.Errorf("chart %s: %w", path, err)
		}
	}
	const useChartDir = "put %s in a folder, and name that with --chart-dir"
	if f.Offline {
		return nil, hint.Errorf("%w %s %s offline", ErrUnavailable, ref.Name, ref.Version).WithHint(useChartDir, ref.FileName())
	}
	archive, registryURL, err := f.download(ctx, ref)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, hint.Errorf("%w %s %s: %w", ErrUnavailable, ref.Name, ref.Version, err).WithHint(useChartDir, ref.FileName())
	}
	c, err := loadArchive(archive, ref)
	if err != nil {
		return nil, fmt.Errorf("chart %s %s from %s: %w", ref.Name, ref.Version, ref.Repository, err)
	}
	c.RegistryURL = registryURL
	if hasCache {
		_ = store(ctx, cached, c) // without a cache, the next run downloads again
	}
	return c, nil
}

// registryURLSuffix names the file beside a cached chart that keeps its RegistryURL.
const registryURLSuffix = ".url"

func store(ctx context.Context, path string, c *Chart) error {
	unlock, err := atomicfile.Lock(ctx, filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unlock()
	if c.RegistryURL != "" {
		if err := atomicfile.Write(path+registryURLSuffix, []byte(c.RegistryURL), 0o644); err != nil {
			return err
		}
	}
	return atomicfile.Write(path, c.archive, 0o644)
}

func (f *Finder) download(ctx context.Context, ref componentspec.Chart) (archive []byte, registryURL string, err error) {
	address, err := url.Parse(ref.Repository)
	if err != nil {
		return nil, "", err
	}
	if earlier, ok := f.silent.Load(address.Host); ok {
		return nil, "", earlier.(error)
	}
	if ref.IsOCI() {
		archive, err = f.Registry.PullChart(ctx, ref.URL()+":"+ref.Tag())
	} else {
		archive, registryURL, err = f.fromRepository(ctx, ref)
	}
	if transfer.IsStalled(err) && ctx.Err() == nil {
		f.silent.Store(address.Host, err)
	}
	return archive, registryURL, err
}

// cachePath keeps repositories apart, since two may publish different charts under one name. Without a home there is no cache.
func cachePath(ref componentspec.Chart) (string, bool) {
	dir := os.Getenv("AICR_CACHE_DIR")
	if dir == "" {
		userDir, err := os.UserCacheDir()
		if err != nil {
			return "", false
		}
		dir = filepath.Join(userDir, "aicr")
	}
	sum := sha256.Sum256([]byte(ref.Repository))
	return filepath.Join(dir, "charts", fmt.Sprintf("%x", sum[:8]), ref.FileName()), true
}

func loadPath(path string, ref componentspec.Chart) (*Chart, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		loaded, err := loader.LoadDir(path)
		if err != nil {
			return nil, err
		}
		return checked(&Chart{loaded: loaded}, ref)
	}
	archive, err := yamlfile.ReadLimited(path, helm.MaxChartSize)
	if err != nil {
		return nil, err
	}
	return loadArchive(archive, ref)
}

func loadArchive(archive []byte, ref componentspec.Chart) (*Chart, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	return checked(&Chart{loaded: loaded, archive: archive}, ref)
}

// checked returns c if it is the chart that ref names, with all its subcharts.
func checked(c *Chart, ref componentspec.Chart) (*Chart, error) {
	meta := c.loaded.Metadata
	if meta.Name != ref.Name || !sameVersion(meta.Version, ref.Version) {
		return nil, fmt.Errorf("its Chart.yaml says %s %s, and %s %s is needed; replace it", meta.Name, meta.Version, ref.Name, ref.Version)
	}
	if ref.IsLocked() {
		if actual := componentspec.LockOf(c.Archive()); actual.Digest != ref.Lock.Digest {
			return nil, hint.Errorf("it has changed since it was locked: its digest is %s, and the lock has %s", actual.Digest, ref.Lock.Digest).
				WithHint("put the locked archive in --chart-dir; or review the change, run aicr recipe lock --force, and build a new bundle")
		}
	}
	have := map[string]bool{}
	for _, sub := range c.loaded.Dependencies() {
		have[sub.Name()] = true
	}
	for _, dependency := range meta.Dependencies {
		if !have[dependency.Name] {
			return nil, fmt.Errorf("it lacks its subchart %s; run helm dependency build on it", dependency.Name)
		}
	}
	return c, nil
}
