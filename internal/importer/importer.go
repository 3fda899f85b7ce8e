// Package importer turns the definitions of Marathon, Chronos and Metronome into a job file.
//
// Each field that is read is marked. Whatever is left unmarked at the end is
// reported, so no field can be dropped in silence.
package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/mesos-scheduler/job"
)

// Result is a job file, with what its reader should know. The notes are comments in it too.
type Result struct {
	JobFile []byte
	Notes   []Note
}

// Note is about one definition.
type Note struct {
	// Of is the definition's own name.
	Of, Text string
	// Differs is set if the job would not behave as the definition did.
	Differs bool
}

// conversion is the jobs of one input.
type conversion struct {
	now    time.Time
	drafts []*draft
	names  map[string]bool
}

// Convert reads one or more JSON values, each a definition, a list of them, or an answer of the API that holds them.
func Convert(input io.Reader, now time.Time) (Result, error) {
	values, err := readJSON(input)
	if err != nil {
		return Result{}, err
	}
	c := &conversion{now: now, names: map[string]bool{}}
	for _, v := range values {
		if err := c.addAny(v); err != nil {
			return Result{}, err
		}
	}
	c.linkParents()
	result, err := c.result()
	if err == nil && len(result.JobFile) == 0 {
		err = errors.New("it holds no app and no job")
	}
	return result, err
}

func (c *conversion) addAny(v *value) error {
	switch {
	case v.isList():
		for _, item := range v.list() {
			if err := c.addAny(item); err != nil {
				return err
			}
		}
	case v.has("app"):
		c.addApp(v.get("app"), group{id: "/"})
	case v.has("apps") || v.has("groups") || v.has("pods"):
		c.addGroup(v, group{id: "/"})
	case v.has("containers"):
		c.addPod(v, group{id: "/"})
	case v.has("run"):
		c.addMetronomeJob(v)
	case v.has("name") && (v.has("command") || v.has("schedule") || v.has("parents")):
		c.addChronosJob(v)
	case v.has("id") || v.has("cmd") || v.has("container"):
		c.addApp(v, group{id: "/"})
	default:
		return fmt.Errorf(`line %d: this is no Marathon app or group (with "id"), Chronos job (with "name" and "command") or Metronome job (with "run")`, v.line)
	}
	return nil
}

func (c *conversion) result() (Result, error) {
	var result Result
	var file bytes.Buffer
	jobs := 0
	for _, d := range c.drafts {
		d.reportUnread()
		d.check()
		if d.isJob() {
			if jobs++; jobs > 1 {
				file.WriteString("---\n")
			}
		}
		if err := d.write(&file); err != nil {
			return Result{}, err
		}
		result.Notes = append(result.Notes, d.notes...)
	}
	// What is wrong with a single job has been said. This finds what is wrong with them together, such as a cycle.
	if err := load(file.Bytes()); err != nil && jobs > 1 && !slices.ContainsFunc(c.drafts, func(d *draft) bool { return d.invalid }) {
		together := &draft{origin: "the jobs together"}
		together.differs("they need editing before they can be submitted: %v", err)
		result.Notes = append(result.Notes, together.notes...)
		if err := together.write(&file); err != nil {
			return Result{}, err
		}
	}
	result.JobFile = file.Bytes()
	return result, nil
}

// load reads a job file as submit would. Its error leaves out the place, which is not that in the final file.
func load(text []byte) error {
	dir, err := os.MkdirTemp("", "scheduler-import")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "imported.yaml")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return err
	}
	if _, err = job.Load(path); err != nil {
		_, cause, _ := strings.Cut(strings.TrimPrefix(err.Error(), path), ": ")
		return errors.New(cause)
	}
	return nil
}
