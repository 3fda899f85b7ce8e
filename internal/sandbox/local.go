package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Local is a task's folder on this machine. A worker reads it by the rules by which an agent serves a sandbox.
type Local string

// Match is as [Client.Match].
func (dir Local) Match(patterns []string) (entries []Entry, unmatched []string, err error) {
	return matchAll(newTree(context.Background(), dir.browse), patterns)
}

func (dir Local) browse(folder string) ([]entry, error) {
	path, err := dir.resolve(folder)
	if err != nil {
		return nil, err
	}
	names, err := os.ReadDir(path)
	if err != nil {
		return nil, explainLocal(err)
	}
	listing := make([]entry, 0, len(names))
	for _, name := range names {
		info, err := os.Stat(filepath.Join(path, name.Name()))
		if err != nil {
			if name.Type() == fs.ModeSymlink { // it leads nowhere
				listing = append(listing, entry{name: name.Name(), mode: fs.ModeSymlink})
			}
			continue
		}
		mode := info.Mode() & (fs.ModeDir | fs.ModePerm)
		if !info.IsDir() && !info.Mode().IsRegular() {
			mode |= fs.ModeIrregular
		}
		listing = append(listing, entry{name.Name(), mode, info.Size(), float64(info.ModTime().Unix())})
	}
	return listing, nil
}

// Open opens a regular file, and returns its size. The error for one that cannot be copied is an [Uncopyable].
func (dir Local) Open(name string) (_ *os.File, size int64, err error) {
	path, err := dir.resolve(name)
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe must not make us wait
	}
	if err = explainLocal(err); errors.Is(err, ErrNoFile) {
		return nil, 0, Uncopyable{reasonVanished}
	} else if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, 0, Uncopyable{reasonSpecial}
	}
	return file, info.Size(), nil
}

// resolve follows links for as long as they end inside the folder.
func (dir Local) resolve(name string) (string, error) {
	path := filepath.Join(string(dir), name)
	if !filepath.IsLocal(name) {
		return "", Uncopyable{reasonOutside}
	}
	// Most outputs are plain files at the top, and one call shows that.
	if !strings.Contains(name, "/") {
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, explainLocal(err)
		}
	}
	// The system gives up on a loop of links sooner than EvalSymlinks does.
	if _, err := os.Stat(path); err != nil {
		return "", explainLocal(err)
	}
	root, rootErr := filepath.EvalSymlinks(string(dir))
	path, err := filepath.EvalSymlinks(path)
	if err = errors.Join(rootErr, err); err == nil && !strings.HasPrefix(path+"/", root+"/") {
		return "", Uncopyable{reasonOutside}
	}
	return path, explainLocal(err)
}

func explainLocal(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return ErrNoFile
	case errors.Is(err, fs.ErrPermission):
		return Uncopyable{"the task's user may not read it"}
	case errors.Is(err, syscall.ENAMETOOLONG):
		return Uncopyable{reasonLongPath}
	case errors.Is(err, syscall.ELOOP):
		return Uncopyable{reasonManyLinks}
	}
	return err
}
