package chart

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/repo"
	"sigs.k8s.io/yaml"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/transfer"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/helm"
)

// fromRepository downloads a chart from an HTTP repository, with the settings that helm repo add stored for it.
// registryURL is set if the index points to a registry.
func (f *Finder) fromRepository(ctx context.Context, ref componentspec.Chart) (archive []byte, registryURL string, err error) {
	source, err := f.repositoryOf(ref)
	if err != nil {
		return nil, "", err
	}
	published, err := source.lookUp(ctx, ref)
	if err != nil {
		return nil, "", err
	}
	if strings.HasPrefix(published.URLs[0], "oci://") {
		archive, err = f.Registry.PullChart(ctx, published.URLs[0])
		return archive, published.URLs[0], err
	}
	archive, err = source.get(ctx, published.URLs[0])
	if err != nil {
		return nil, "", err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(archive))
	// A locked chart is judged by its lock: Flux takes the archive whatever the index says.
	if !ref.IsLocked() && published.Digest != "" && digest != strings.TrimPrefix(published.Digest, "sha256:") {
		return nil, "", fmt.Errorf("%s does not match the digest in the repository's index", published.URLs[0])
	}
	return archive, "", nil
}

func (f *Finder) repositoryOf(ref componentspec.Chart) (repository, error) {
	entry, err := repositoryAt(ref.Repository)
	if err != nil {
		return repository{}, err
	}
	client, err := f.Registry.HTTPClient(func(config *tls.Config) error { return configureTLS(config, entry) })
	if err != nil {
		return repository{}, err
	}
	return repository{entry: entry, client: client, limit: helm.MaxChartSize}, nil
}

// repositoryAt returns what helm repo add stored for address, or an entry with only that address.
func repositoryAt(address string) (*repo.Entry, error) {
	path := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmConfigFile("repositories.yaml"))
	file, err := repo.LoadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, entry := range file.Repositories {
		if entry != nil && strings.TrimRight(entry.URL, "/") == address {
			return entry, nil
		}
	}
	return &repo.Entry{URL: address}, nil
}

// configureTLS adds the entry's settings to those of --ca-file.
func configureTLS(config *tls.Config, entry *repo.Entry) error {
	config.InsecureSkipVerify = entry.InsecureSkipTLSverify
	if entry.CAFile != "" {
		pem, err := os.ReadFile(entry.CAFile)
		if err != nil {
			return err
		}
		config.RootCAs = cmp.Or(config.RootCAs, x509.NewCertPool())
		config.RootCAs.AppendCertsFromPEM(pem)
	}
	if entry.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(entry.CertFile, entry.KeyFile)
		if err != nil {
			return err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return nil
}

// repository is an HTTP chart repository.
type repository struct {
	entry  *repo.Entry
	client *http.Client
	// limit is the most bytes that one download may have.
	limit int64
}

const indexFile = "index.yaml"

// entries returns what the index has of ref's chart, in any version. Each entry has at least one URL.
func (r repository) entries(ctx context.Context, ref componentspec.Chart) ([]*repo.ChartVersion, error) {
	data, err := r.get(ctx, indexFile)
	if err != nil {
		return nil, err
	}
	// repo.LoadIndexFile reads only from disk, and logs every invalid entry of other charts to standard error.
	var index repo.IndexFile
	if err := yaml.Unmarshal(data, &index); err != nil {
		return nil, fmt.Errorf("%s/index.yaml is not a chart repository's index: %w", ref.Repository, err)
	}
	isInvalid := func(v *repo.ChartVersion) bool { return v == nil || v.Metadata == nil || len(v.URLs) == 0 }
	return slices.DeleteFunc(index.Entries[ref.Name], isInvalid), nil
}

// lookUp returns the entry for ref.
func (r repository) lookUp(ctx context.Context, ref componentspec.Chart) (*repo.ChartVersion, error) {
	versions, err := r.entries(ctx, ref)
	if err != nil {
		return nil, err
	}
	// IndexFile.Get reads the version as a range, which would take 1.0.0+other for 1.0.0.
	i := slices.IndexFunc(versions, func(v *repo.ChartVersion) bool { return sameVersion(v.Version, ref.Version) })
	if i < 0 {
		return nil, fmt.Errorf("%s/index.yaml does not list it", ref.Repository)
	}
	return versions[i], nil
}

// get downloads address, which may be relative to the repository. Helm's getter has no context and no limit on size.
func (r repository) get(ctx context.Context, address string) (data []byte, err error) {
	resolved, err := repo.ResolveReferenceURL(r.entry.URL, address)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, resolved, nil)
	if err != nil {
		return nil, err
	}
	// An index may point at any host, and the password is for the repository's own.
	isOwnHost := strings.HasPrefix(r.entry.URL+"/", request.URL.Scheme+"://"+request.URL.Host+"/")
	if r.entry.Username != "" && (isOwnHost || r.entry.PassCredentialsAll) {
		request.SetBasicAuth(r.entry.Username, r.entry.Password)
	}
	request.Header.Set("User-Agent", "aicr")
	if address != indexFile { // some servers label a .tgz file Content-Encoding: gzip, and net/http would unpack it
		request.Header.Set("Accept-Encoding", "identity")
	}
	err = transfer.Retry(ctx, transfer.IsBroken, func() error {
		data, err = r.download(request)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", request.URL.Redacted(), err)
	}
	return data, nil
}

func (r repository) download(request *http.Request) ([]byte, error) {
	response, err := r.client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which get adds
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, hint.Errorf("%s", response.Status).WithHint("store credentials with helm repo add NAME %s --username USER", r.entry.URL)
	default:
		return nil, errors.New(response.Status)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, r.limit+1))
	if int64(len(data)) > r.limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", r.limit>>20)
	}
	return data, err
}

func sameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }
