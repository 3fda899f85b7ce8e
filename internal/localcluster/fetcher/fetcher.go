// Package fetcher brings a command's URIs into its sandbox, by the rules of
// Mesos's fetcher for names, modes, archives and the cache.
package fetcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/localcluster/wire"
)

const stallTimeout = time.Minute

// Fetcher is one agent's fetcher.
type Fetcher struct {
	client *http.Client
	cache  cache
}

// New returns a fetcher that caches up to cacheBytes in cacheDir.
func New(cacheDir string, cacheBytes int64) *Fetcher {
	return &Fetcher{
		client: &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true, DisableKeepAlives: true}},
		cache:  cache{dir: cacheDir, room: cacheBytes, entries: map[cacheKey]*entry{}},
	}
}

// Fetch fetches every URI for user, and stops at the first that fails.
func (f *Fetcher) Fetch(ctx context.Context, uris []mesos.CommandInfo_URI, user, sandbox string) error {
	root, err := os.OpenRoot(sandbox)
	if err != nil {
		return err
	}
	defer root.Close()
	// Mesos fetches in hash order, so a framework must not rely on the list's.
	hash := func(uri mesos.CommandInfo_URI) uint32 { return crc32.ChecksumIEEE([]byte(uri.Value)) }
	byHash := func(a, b mesos.CommandInfo_URI) int { return cmp.Compare(hash(a), hash(b)) }
	for _, uri := range slices.SortedStableFunc(slices.Values(uris), byHash) {
		if err := f.fetch(ctx, &uri, user, root); err != nil {
			return wire.Refusef("Failed to fetch '%s': %w", uri.Value, err)
		}
	}
	return nil
}

func (f *Fetcher) fetch(ctx context.Context, uri *mesos.CommandInfo_URI, user string, sandbox *os.Root) error {
	base, err := baseName(uri.Value)
	if err != nil {
		return err
	}
	name := base
	if uri.OutputFile != nil {
		if name = *uri.OutputFile; !filepath.IsLocal(name) {
			return fmt.Errorf("URI output file '%s' must be a path inside the sandbox", name)
		}
	}
	mode, unpack := fs.FileMode(0o644), uri.GetExtract()
	if uri.GetExecutable() {
		mode, unpack = 0o755, false
	}
	source := uri.Value
	if uri.GetCache() {
		cached, err := f.throughCache(ctx, cacheKey{user, uri.Value}, base)
		if err != nil {
			return err
		}
		if cached != nil {
			defer f.cache.release(cached)
			if source = cached.path; unpack && isArchive(source) {
				return extract(ctx, source, sandbox)
			}
			unpack = false
		}
	}
	if err := f.download(ctx, source, sandbox, name, mode); err != nil {
		return err
	}
	if unpack && isArchive(name) {
		return extract(ctx, filepath.Join(sandbox.Name(), name), sandbox)
	}
	return nil
}

// baseName is all after the last slash: the query stays, and nothing is decoded.
func baseName(uri string) (string, error) {
	if strings.ContainsAny(uri, "\\'\x00") {
		return "", wire.Refusef("Illegal characters in URI")
	}
	if _, rest, ok := strings.Cut(uri, "://"); ok {
		if _, path, _ := strings.Cut(rest, "/"); path == "" {
			return "", wire.Refusef("Malformed URI (missing path)")
		}
	}
	return uri[strings.LastIndexByte(uri, '/')+1:], nil
}

func localPath(uri string) (string, bool) {
	path := strings.TrimPrefix(strings.TrimPrefix(uri, "file://localhost"), "file://")
	return path, filepath.IsAbs(path)
}

func (f *Fetcher) request(ctx context.Context, method, uri string) (*http.Response, error) {
	if !strings.HasPrefix(uri, "http://") && !strings.HasPrefix(uri, "https://") {
		return nil, errors.New("the local cluster fetches only http, https and file URIs, and absolute paths")
	}
	if strings.Contains(uri, " ") {
		return nil, wire.Refusef("Error downloading resource: URL using bad/illegal format")
	}
	request, err := http.NewRequestWithContext(ctx, method, uri, nil)
	if err != nil {
		return nil, err
	}
	response, err := f.client.Do(request)
	if err != nil {
		return nil, wire.Refusef("Error downloading resource: %w", err)
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, wire.Refusef("Error downloading resource, received HTTP return code %d", response.StatusCode)
	}
	return response, nil
}

func (f *Fetcher) download(ctx context.Context, uri string, into *os.Root, name string, mode fs.FileMode) error {
	if path, ok := localPath(uri); ok {
		file, info, err := openRegular(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return save(into, name, mode|info.Mode()&0o111, watched{ctx: ctx, source: file})
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(errors.New("the download stalled for a minute")) })
	defer stall.Stop()
	response, err := f.request(ctx, http.MethodGet, uri)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return save(into, name, mode, watched{ctx, response.Body, stall})
}

// openRegular looks before it opens, since opening a named pipe would hang.
func openRegular(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	return file, info, err
}

// watched is a reader that ends with its context, and that holds off a stall timer.
type watched struct {
	ctx    context.Context
	source io.Reader
	stall  *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	if err := context.Cause(w.ctx); err != nil {
		return 0, err
	}
	if w.stall != nil {
		w.stall.Reset(stallTimeout)
	}
	return w.source.Read(p)
}

func save(into *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	if err := into.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := into.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}
