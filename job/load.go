package job

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Document is a job file that has been read and validated.
type Document struct {
	// Set has the jobs and routes. It is what a scheduler's Submit takes.
	Set
	// Warnings name what is allowed but may be a mistake, as "file:line: cause".
	Warnings []string

	path                 string
	jobLines, routeLines []lineIndex
}

// Load reads a job file, in YAML or JSON. It reads lists and tables, checks that
// local inputs exist, applies defaults and validates. Its errors have the form
// "file:line: cause". A job's `after` may name a job that is not in the file;
// SelfContained refuses that.
func Load(path string) (*Document, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, withoutPath(err))
	}
	defer file.Close()
	return read(file, path, defaultName(absolute))
}

// Read is Load for a job file that is not on disk. It is as if the file lay at path,
// which so gives the folder of relative inputs, the default name, and the start of errors.
func Read(r io.Reader, path string) (*Document, error) { return read(r, path, defaultName(path)) }

func read(r io.Reader, path, defaultName string) (*Document, error) {
	d := &Document{path: path}
	text, err := d.readText(r)
	if err != nil {
		return nil, err
	}
	// Long lists are replaced by placeholders and parsed piece by piece, to save memory.
	text, longLists := foldLists(text)
	if err := d.decode(text, longLists, defaultName); err != nil {
		return nil, err
	}
	return d, nil
}

// decode fills the document from its text, in which placeholders stand for longLists.
func (d *Document) decode(text string, longLists folds, defaultName string) error {
	dec := &decoder{doc: d, bangs: findBangs(text), folds: longLists, dir: filepath.Dir(d.path), defaultName: defaultName}
	budget := maxExpandedBytes // what the file may grow to once its YAML aliases are expanded
	for stream := yaml.NewDecoder(strings.NewReader(text)); ; {
		var root yaml.Node
		if err := stream.Decode(&root); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return d.syntaxError(text, err)
		}
		if err := longLists.checkExpansion(&root, 0, &budget); err != nil {
			return d.errorAt(root.Content[0].Line, err)
		}
		if err := dec.document(root.Content[0]); err != nil {
			return err
		}
	}
	if len(d.Jobs)+len(d.Routes) == 0 {
		return d.errorAt(1, errors.New(`the file is empty; the smallest job is "command: echo hello"`))
	}
	if f := d.normalize(); f != nil {
		lines := d.jobLines
		if f.route {
			lines = d.routeLines
		}
		return d.errorAt(lines[f.index].find(f.key), f.cause)
	}
	return d.countRows()
}

// countRows reads the tables that give a task per row, and holds the file to its limit of tasks.
func (d *Document) countRows() error {
	tasks := 0
	for i := range d.Jobs {
		spec := &d.Jobs[i]
		key := "count"
		if spec.Table != nil {
			key = "each_row"
		}
		if spec.LocalRows() != nil {
			key = spec.Table.local.key()
		}
		if err := spec.CountRows(); err != nil {
			return d.Errorf(spec.Name, key, "%s: %w", key, err)
		}
		if spec.Table != nil && spec.Table.Rows == 0 {
			d.Warnings = append(d.Warnings, d.Errorf(spec.Name, key, "job %q has no tasks, since %s gives none", spec.Name, key).Error())
		}
		if tasks += spec.Tasks(); tasks > maxTasks {
			return d.Errorf(spec.Name, key, "the jobs are over the limit of 10 million tasks together")
		}
	}
	return nil
}

// Errorf returns a "file:line: cause" error for a key of a job, such as "image"
// or "resources.mem". If the file leaves the key out, the line is that of the
// key around it, or else of the job.
func (d *Document) Errorf(jobName, key, format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	index := slices.IndexFunc(d.Jobs, func(s Spec) bool { return s.Name == jobName })
	if index < 0 || index >= len(d.jobLines) {
		return cause // The job did not come from a file.
	}
	return d.errorAt(d.jobLines[index].find(key), cause)
}

// SelfContained returns an error if one of a job's Parents is not in the file.
func (d *Document) SelfContained() error {
	names := make([]string, len(d.Jobs))
	for i := range d.Jobs {
		names[i] = d.Jobs[i].Name
	}
	slices.Sort(names)
	for _, spec := range d.Jobs {
		for _, l := range spec.links() {
			if _, known := slices.BinarySearch(names, l.job); !known {
				others := slices.DeleteFunc(names, func(name string) bool { return name == spec.Name })
				return d.Errorf(spec.Name, l.key, "%s names %q, which is not a job in this file%s", l.label, l.job, didYouMean(l.job, others))
			}
		}
	}
	return nil
}

func (d *Document) errorAt(line int, cause error) error {
	return fmt.Errorf("%s:%d: %w", d.path, line, cause)
}

// A lineIndex holds the lines of one job or route.
type lineIndex struct {
	// keys has the line of each dotted key, and the first line under "".
	keys map[string]int
	// lists has the line of each entry, under the list's key. A list may have millions.
	lists map[string][]int32
}

func newLineIndex(first int) lineIndex {
	return lineIndex{keys: map[string]int{"": first}, lists: map[string][]int32{}}
}

// find falls back to the nearest enclosing key that the file has.
func (l lineIndex) find(key string) int {
	for key != "" && l.keys[key] == 0 {
		dot := strings.LastIndexByte(key, '.')
		parent := key[:max(dot, 0)]
		if i, err := strconv.ParseUint(key[dot+1:], 10, 31); err == nil && int(i) < len(l.lists[parent]) {
			return int(l.lists[parent][i])
		}
		key = parent
	}
	return l.keys[key]
}
