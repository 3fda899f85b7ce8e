package fetcher

import (
	"archive/tar"
	"archive/zip"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ulikunitz/xz"

	"example.com/mesos-scheduler/internal/localcluster/wire"
)

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func isArchive(name string) bool {
	return hasSuffix(name, ".tar", ".tgz", ".gz", ".tbz2", ".tar.bz2", ".txz", ".tar.xz", ".zip")
}

// extract unpacks an archive into the root of the sandbox, by its suffix.
func extract(ctx context.Context, path string, sandbox *os.Root) error {
	if hasSuffix(path, ".zip") {
		return unzip(ctx, path, sandbox)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var content io.Reader = file
	switch {
	case hasSuffix(path, ".gz", ".tgz"):
		content, err = gzip.NewReader(file)
	case hasSuffix(path, "bz2"):
		content = bzip2.NewReader(file)
	case hasSuffix(path, "xz"):
		content, err = xz.NewReader(file)
	}
	if err != nil {
		return wire.Refusef("Failed to extract %s: %w", filepath.Base(path), err)
	}
	content = watched{ctx: ctx, source: content}
	if hasSuffix(path, ".gz") && !hasSuffix(path, ".tar.gz") {
		return save(sandbox, strings.TrimSuffix(filepath.Base(path), ".gz"), 0o644, content)
	}
	archive := tar.NewReader(content)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = unpack(sandbox, header, archive)
		}
		if err != nil {
			return wire.Refusef("Failed to extract %s: %w", filepath.Base(path), err)
		}
	}
}

func unzip(ctx context.Context, path string, sandbox *os.Root) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return wire.Refusef("Failed to extract %s: %w", filepath.Base(path), err)
	}
	defer archive.Close()
	for _, member := range archive.File {
		if err := unzipMember(ctx, member, sandbox); err != nil {
			return wire.Refusef("Failed to extract %s: %w", filepath.Base(path), err)
		}
	}
	return nil
}

func unzipMember(ctx context.Context, member *zip.File, sandbox *os.Root) error {
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	var target []byte
	if member.Mode()&fs.ModeSymlink != 0 {
		if target, err = io.ReadAll(io.LimitReader(content, 4096)); err != nil {
			return err
		}
	}
	header, err := tar.FileInfoHeader(member.FileInfo(), string(target))
	if err != nil {
		return err
	}
	header.Name = member.Name
	return unpack(sandbox, header, watched{ctx: ctx, source: content})
}

func unpack(sandbox *os.Root, header *tar.Header, content io.Reader) error {
	if slices.Contains(strings.Split(header.Name, "/"), "..") {
		return wire.Refusef("Path contains '..': %s", header.Name)
	}
	name, mode := filepath.Clean(header.Name), header.FileInfo().Mode().Perm()
	switch header.Typeflag {
	case tar.TypeDir:
		// The owner keeps the right to write, or the sandbox could not be filled or deleted.
		return sandbox.MkdirAll(name, mode|0o700)
	case tar.TypeReg, tar.TypeGNUSparse:
		_ = sandbox.Remove(name) // Replace what is there, rather than write through a link.
		if err := save(sandbox, name, mode, content); err != nil {
			return err
		}
		return sandbox.Chtimes(name, header.ModTime, header.ModTime)
	case tar.TypeSymlink, tar.TypeLink:
		if err := sandbox.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		_ = sandbox.Remove(name)
		if header.Typeflag == tar.TypeLink {
			return sandbox.Link(header.Linkname, name)
		}
		return sandbox.Symlink(header.Linkname, name)
	default:
		return nil
	}
}
