package artifacts

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"example.com/mesos-scheduler/job"
)

const maxFolderEntries = 1_000_000

// An entry is a file, folder or symbolic link of an input folder.
type entry struct {
	// source is its path on this machine, and name that in the sandbox.
	source, name string
	info         fs.FileInfo
	// link is the target of a link that stays one.
	link string
}

// writeFolder writes a tar archive that depends only on names, content and run bits.
func writeFolder(ctx context.Context, w io.Writer, folder job.File) error {
	archive := tar.NewWriter(w)
	err := walkFolder(ctx, folder, func(e entry) error {
		header := &tar.Header{
			Name: e.name,
			Mode: 0o755,
			// Not 1970: tools that write zip files refuse dates before 1980.
			ModTime: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC),
			// PAX would declare names to be UTF-8, which the fetcher cannot convert.
			Format: tar.FormatGNU,
		}
		switch {
		case e.link != "":
			header.Typeflag, header.Linkname = tar.TypeSymlink, e.link
		case e.info.IsDir():
			header.Typeflag, header.Name = tar.TypeDir, e.name+"/"
		default:
			header.Typeflag, header.Size = tar.TypeReg, e.info.Size()
			if !runnable(e.info) {
				header.Mode = 0o644
			}
		}
		if err := archive.WriteHeader(header); err != nil || header.Typeflag != tar.TypeReg {
			return err
		}
		return copyFile(ctx, archive, e.source, e.info)
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

// walkFolder visits a folder and what is in it, in order of name.
func walkFolder(ctx context.Context, folder job.File, visit func(entry) error) error {
	source, err := filepath.Abs(folder.Source)
	if err != nil {
		return err
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	w := walker{omit: map[string]bool{}, visit: visit}
	for _, omitted := range folder.Omit {
		w.omit[filepath.Clean(omitted)] = true
	}
	return w.walk(ctx, entry{source: source, name: folder.Path, info: info}, source, nil)
}

type walker struct {
	omit    map[string]bool
	visit   func(entry) error
	entries int
}

// walk visits e, which lies in the tree at root, below the folders in trail.
func (w *walker) walk(ctx context.Context, e entry, root string, trail []fs.FileInfo) error {
	if w.omit[e.source] || ctx.Err() != nil {
		return ctx.Err()
	}
	if e.info.Mode()&fs.ModeSymlink != 0 {
		var err error
		if e, err = resolveLink(e, root); err != nil {
			return err
		}
		root = e.source // If it was followed to a folder, that is a tree of its own.
	}
	w.entries++
	switch {
	case e.info.Mode()&fs.ModeSocket != 0:
		return nil // A socket means nothing without its process. Like tar, leave it out.
	case w.entries > maxFolderEntries:
		return errors.New("the folder is over the limit of a million entries; pack it into an archive")
	case e.name == "stdout" || e.name == "stderr" || e.name == job.ArchiveFolder:
		return fmt.Errorf("%q would land on %s, which the sandbox needs for itself; rename it", e.source, e.name)
	case slices.ContainsFunc(trail, func(above fs.FileInfo) bool { return os.SameFile(above, e.info) }):
		return loopError(e.source)
	}
	if e.name != "." {
		if err := w.visit(e); err != nil {
			return err
		}
	}
	if !e.info.IsDir() {
		return nil
	}
	children, err := os.ReadDir(e.source)
	if err != nil {
		return err
	}
	trail = append(trail, e.info)
	for _, child := range children {
		info, err := child.Info()
		if err != nil {
			return err
		}
		next := entry{source: filepath.Join(e.source, child.Name()), name: path.Join(e.name, child.Name()), info: info}
		if err := w.walk(ctx, next, root, trail); err != nil {
			return err
		}
	}
	return nil
}

// resolveLink keeps a link that will work in the sandbox, because it stays in
// the tree at root. It also keeps one that points at nothing here, such as a
// mount that only agents have. Any other is replaced by what it points at.
func resolveLink(e entry, root string) (entry, error) {
	link, err := os.Readlink(e.source)
	if err != nil {
		return e, err
	}
	fromRoot, err := filepath.Rel(root, filepath.Dir(e.source))
	if err != nil {
		return e, err
	}
	target, err := os.Stat(e.source)
	if errors.Is(err, fs.ErrNotExist) || !filepath.IsAbs(link) && filepath.IsLocal(filepath.Join(fromRoot, link)) {
		e.link = link
		return e, nil
	}
	if err != nil {
		return e, err
	}
	// The walk would find this loop too, but only after copying much of the disk.
	realTarget, targetErr := filepath.EvalSymlinks(e.source)
	realRoot, rootErr := filepath.EvalSymlinks(root)
	if targetErr == nil && rootErr == nil && within(realTarget, realRoot) {
		return e, loopError(e.source)
	}
	e.info = target
	return e, nil
}

func loopError(link string) error {
	return fmt.Errorf("%q links to a folder that holds it, so a copy would never end; remove the link", link)
}

// within reports whether inner is outer or lies below it.
func within(outer, inner string) bool {
	rel, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(rel)
}
