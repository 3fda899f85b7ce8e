package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// ArchiveFolder is the folder of the sandbox in which Mesos may leave the
// archives that it unpacked. It holds no inputs and no outputs.
const ArchiveFolder = ".archives"

var (
	urlSyntax     = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)
	sha256Syntax  = regexp.MustCompile(`^[0-9a-f]{64}$`)
	archiveSuffix = regexp.MustCompile(`\.(tar|tgz|tar\.gz|tbz2|tar\.bz2|txz|tar\.xz|zip|gz)$`)
	// The agent fetches these itself, and hands the others to a Hadoop client.
	curlScheme   = regexp.MustCompile(`^(https?|ftps?)$`)
	hadoopScheme = regexp.MustCompile(`^(hdfs|hftp|s?webhdfs|viewfs|s3[an]?|gs|oss|wasbs?|abfss?)$`)
)

// ParseFile makes an input of a URL, or of a path relative to dir that must
// exist. A path that is absolute or leaves dir lands under its base name, and a
// URL under the last segment of its path.
func ParseFile(dir, pathOrURL string) (File, error) {
	if urlSyntax.MatchString(pathOrURL) {
		file := File{URL: pathOrURL}
		file.applyDefaults()
		return file, checkURL(file.URL)
	}
	if pathOrURL == "" {
		return File{}, errors.New("the path of an input is empty")
	}
	source, err := filepath.Abs(resolve(dir, pathOrURL))
	if err != nil {
		return File{}, err
	}
	info, err := os.Stat(source)
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(pathOrURL, "*?~$"):
		return File{}, fmt.Errorf("input %s does not exist; patterns, ~ and variables are not expanded, so name the file or its folder", quote(pathOrURL))
	case errors.Is(err, fs.ErrNotExist):
		return File{}, fmt.Errorf("input %s does not exist (looked for %s)", quote(pathOrURL), quote(source))
	case err != nil:
		return File{}, fmt.Errorf("input %s: %w", quote(pathOrURL), withoutPath(err))
	case !info.IsDir() && !info.Mode().IsRegular():
		return File{}, fmt.Errorf("input %s is neither a file nor a folder; save its content to a file", quote(pathOrURL))
	}
	file := File{Source: source, Path: filepath.Base(source), Folder: info.IsDir()}
	if filepath.IsLocal(pathOrURL) {
		file.Path = filepath.ToSlash(filepath.Clean(pathOrURL))
	}
	return file, nil
}

func resolve(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// ArchiveSuffix returns the end of Path by which Mesos knows how to unpack the
// file, in lower case: ".tar.gz", say. It is empty if Path has no such end.
func (f File) ArchiveSuffix() string {
	return archiveSuffix.FindString(strings.ToLower(f.Path))
}

func (f *File) applyDefaults() {
	if scheme := urlSyntax.FindString(f.URL); scheme != "" {
		f.URL = strings.ToLower(scheme) + f.URL[len(scheme):]
	}
	switch {
	case f.Path != "":
	case f.URL != "":
		if u, err := url.Parse(f.URL); err == nil {
			f.Path = u.Path[strings.LastIndexByte(u.Path, '/')+1:]
		}
	case filepath.IsLocal(f.Source):
		f.Path = filepath.ToSlash(f.Source)
	case f.Source != "":
		f.Path = filepath.Base(f.Source)
	}
	f.Path = cleanPath(f.Path)
}

func climbs(slashed string) bool { return slices.Contains(strings.Split(slashed, "/"), "..") }

// checkURL keeps the URL's password and query out of its messages, since they may be secret.
func checkURL(raw string) error {
	if err := checkLine(raw, maxFileNamesBytes); err != nil {
		return fmt.Errorf("a URL %w", err)
	}
	u, err := url.Parse(raw)
	if err != nil {
		return fmt.Errorf("a URL is malformed: %w", cmp.Or(errors.Unwrap(err), err))
	}
	shown := quote(u.Scheme + "://" + u.Host + u.Path)
	curl := curlScheme.MatchString(u.Scheme)
	switch {
	case !urlSyntax.MatchString(raw) || !curl && !hadoopScheme.MatchString(u.Scheme):
		return fmt.Errorf("an agent does not fetch %s: use http, https, ftp, ftps, a Hadoop scheme such as hdfs or s3a, or a local path", shown)
	case curl && u.Hostname() == "":
		return fmt.Errorf("URL %s has no host", shown)
	case len(u.Path) < 2:
		return fmt.Errorf("URL %s has no path after its host, which Mesos requires", shown)
	case !curl && strings.ContainsAny(raw, `\'`):
		return fmt.Errorf("URL %s holds a backslash or an apostrophe, which Mesos refuses", shown)
	}
	return nil
}

func (f File) validate() error {
	if f.URL != "" {
		if f.Source != "" || f.Folder {
			return errors.New("an input with a URL cannot also have a source, or be a folder")
		}
		if err := checkURL(f.URL); err != nil {
			return err
		}
	}
	if err := f.checkPath(); err != nil {
		return err
	}
	switch {
	case f.URL == "" && f.Source == "" && f.SHA256 == "":
		return fmt.Errorf("input %s needs a URL, a local source or the sha256 of an upload", quote(f.Path))
	case f.SHA256 != "" && !sha256Syntax.MatchString(f.SHA256):
		return fmt.Errorf("the sha256 of input %s must be 64 hexadecimal digits in lower case", quote(f.Path))
	case f.hasChecksum() && f.Extract && f.ArchiveSuffix() == ".gz":
		return fmt.Errorf("the sha256 of input %s cannot be checked, since Mesos deletes a .gz file as it unpacks it; leave out extract, and run gunzip in the command", quote(f.Path))
	case f.Folder && (f.Extract || f.Executable):
		return fmt.Errorf("input %s is a folder, so it cannot be extracted or be executable", quote(f.Path))
	case f.Extract && f.ArchiveSuffix() == "":
		return fmt.Errorf("input %s cannot be extracted: Mesos unpacks only names that end in .tar, .tar.gz, .tgz, .tar.bz2, .tbz2, .tar.xz, .txz, .zip or .gz", quote(f.Path))
	}
	return nil
}

func (f File) checkPath() error {
	if err := checkText(f.Path); err != nil {
		return fmt.Errorf("the path %s %w", quote(f.Path), err)
	}
	tooLong := func(segment string) bool { return len(segment) > maxLabelBytes }
	top, _, _ := strings.Cut(f.landing(), "/")
	switch {
	case f.Path == "" || f.Path == "." && !f.mayBeFolder():
		return errors.New("an input has no name in the sandbox; give it one, as in {path: ..., as: data.csv}")
	case path.IsAbs(f.Path) || climbs(f.Path):
		return fmt.Errorf("the path %s must stay inside the sandbox: no leading / and no \"..\"", quote(f.Path))
	case len(f.Path) > maxPathBytes || slices.ContainsFunc(strings.Split(f.Path, "/"), tooLong):
		return fmt.Errorf("the path %s is over the limit of %d bytes, or of %d for one name", quote(f.Path), maxPathBytes, maxLabelBytes)
	case top == "stdout" || top == "stderr" || top == ArchiveFolder:
		return fmt.Errorf("input %s would land on %s, which the sandbox needs for itself; rename it, or give it another name with as", quote(f.Path), top)
	}
	return nil
}

func (f File) hasChecksum() bool { return f.URL != "" && f.SHA256 != "" }

// mayBeFolder is also true of a local input that the artifact store has not examined yet.
func (f File) mayBeFolder() bool { return f.Folder || f.Source != "" && f.SHA256 == "" && !f.Extract }

// landing is the path that the input makes in the sandbox, or "" for an archive, whose entries are not known.
func (f File) landing() string {
	switch {
	case !f.Extract:
		return f.Path
	case f.ArchiveSuffix() == ".gz":
		return path.Base(f.Path[:len(f.Path)-len(".gz")])
	}
	return ""
}

func (s *Spec) validateFiles() *fault {
	inputs := slices.Clone(s.Files)
	if s.Executor != nil {
		if s.Executor.Folder || s.Executor.Extract {
			return faultf("executor", "executor must be a program, not a folder or an archive")
		}
		inputs = append(inputs, *s.Executor)
	}
	key := func(i int) string {
		if i == len(s.Files) {
			return "executor"
		}
		return entryKey("files", i)
	}
	if len(inputs) > maxFiles {
		return faultf("files", "%d inputs are over the limit of %d; list their folder instead, which counts as one", len(inputs), maxFiles)
	}
	size := 0
	landed := map[string]File{}
	for i, file := range inputs {
		if err := file.validate(); err != nil {
			return &fault{key: key(i), cause: err}
		}
		if s.Executor != nil && file.hasChecksum() {
			return faultf(key(i), "the sha256 of a URL cannot go with executor, since it is checked at the start of a task's command")
		}
		if size += len(file.URL) + len(file.Path); size > maxFileNamesBytes {
			return faultf(key(i), "the URLs and paths of the inputs are over the limit of 32 KiB together")
		}
		place := file.landing()
		if _, taken := landed[place]; taken && place != "" {
			return faultf(key(i), "two inputs land on %s in the sandbox; drop one, or give it another name with as", quote(place))
		}
		landed[place] = file
	}
	for i, file := range inputs {
		for dir := path.Dir(file.landing()); dir != "."; dir = path.Dir(dir) {
			if parent, taken := landed[dir]; taken && !parent.mayBeFolder() {
				return faultf(key(i), "input %s needs a folder where the file %s lands", quote(file.Path), quote(dir))
			}
		}
	}
	return nil
}
