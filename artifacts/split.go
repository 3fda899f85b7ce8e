package artifacts

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"example.com/mesos-scheduler/job"
)

// Split takes the files whose paths are not ASCII out of the spec's local
// folders, and adds them to spec.Files one by one. The fetcher of Apache Mesos
// runs in the C locale, where it cannot unpack such names, though it can
// download to them.
//
// A folder stays whole, with a warning, if that would pass the limit on a job's
// inputs, or if such a name is that of an empty folder or of a link to a folder.
// A second call changes nothing.
func Split(ctx context.Context, spec *job.Spec) (warnings []string, err error) {
	for i, folder := range spec.Files {
		if info, err := os.Stat(folder.Source); err != nil || !info.IsDir() {
			continue // Whoever reads the input reports the error.
		}
		parts, err := findParts(ctx, folder)
		if err != nil {
			return nil, fmt.Errorf("input %q: %w", folder.Path, err)
		}
		if parts.omit == nil {
			continue
		}
		files := slices.Clone(spec.Files)
		files[i].Omit = slices.Concat(folder.Omit, parts.omit)
		for _, part := range parts.files {
			listed := func(f job.File) bool { return f.Path == part.Path && f.Source == part.Source && !f.Extract }
			if !slices.ContainsFunc(spec.Files, listed) {
				files = append(files, part)
			}
		}
		trial := job.Set{Jobs: []job.Spec{{Name: "trial", Command: job.Command{Shell: "true"}, Executor: spec.Executor, Files: files}}}
		if parts.stuck || trial.Normalize() != nil {
			warnings = append(warnings, fmt.Sprintf("job %q: Apache Mesos cannot unpack folder %q, which has names that are not ASCII, such as %q; "+
				"pack it into an archive that the command unpacks", spec.Name, folder.Path, parts.omit[0]))
			continue
		}
		spec.Files = files
	}
	return warnings, nil
}

// parts is what must leave a folder's archive for all names in it to be ASCII.
type parts struct {
	omit  []string
	files []job.File
	// stuck says that files alone cannot make all that is omitted.
	stuck bool
}

func findParts(ctx context.Context, folder job.File) (parts, error) {
	var found parts
	empty := map[string]bool{}
	err := walkFolder(ctx, folder, func(e entry) error {
		if isASCII(e.name) {
			return nil
		}
		if e.name == folder.Path || isASCII(path.Dir(e.name)) {
			found.omit = append(found.omit, e.source)
		}
		delete(empty, path.Dir(e.name))
		if e.info.IsDir() {
			empty[e.name] = true
		} else if target, err := os.Stat(e.source); err == nil && target.Mode().IsRegular() {
			found.files = append(found.files, job.File{Source: e.source, Path: e.name})
		} else {
			found.stuck = true
		}
		return nil
	})
	found.stuck = found.stuck || len(empty) > 0
	return found, err
}

func isASCII(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })
}
