package job

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Document is a job file that has been read and validated.
type Document struct {
	Set
	// Warnings name what is allowed but may be a mistake, as "file:line: cause".
	Warnings []string

	path                 string
	jobLines, routeLines []lineIndex
}

// A lineIndex holds the line of each dotted key of one job or route, and its first line under "".
type lineIndex map[string]int

// find falls back to the nearest enclosing key that the file has.
func (l lineIndex) find(key string) int {
	for key != "" && l[key] == 0 {
		key = key[:max(strings.LastIndexByte(key, '.'), 0)]
	}
	return l[key]
}

// Load reads a job file, in YAML or JSON. It reads each_line lists, checks that
// local inputs exist, applies defaults and validates. Its errors have the form
// "file:line: cause". After may name a job outside the file: see SelfContained.
func Load(path string) (*Document, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	d := &Document{path: path}
	text, err := d.readText()
	if err != nil {
		return nil, err
	}
	dec := &decoder{doc: d, bangs: findBangs(text), dir: filepath.Dir(path), defaultName: defaultName(absolute)}
	budget := maxExpandedBytes
	for stream := yaml.NewDecoder(strings.NewReader(text)); ; {
		var root yaml.Node
		if err := stream.Decode(&root); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, d.syntaxError(text, err)
		}
		if err := checkExpansion(&root, 0, &budget); err != nil {
			return nil, d.errorAt(root.Content[0].Line, err)
		}
		if err := dec.document(root.Content[0]); err != nil {
			return nil, err
		}
	}
	if len(d.Jobs)+len(d.Routes) == 0 {
		return nil, d.errorAt(1, errors.New(`the file is empty; the smallest job is "command: echo hello"`))
	}
	if f := d.normalize(); f != nil {
		lines := d.jobLines
		if f.route {
			lines = d.routeLines
		}
		return nil, d.errorAt(lines[f.index].find(f.key), f.cause)
	}
	return d, nil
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
