package inputs

// This file makes tar archives of outputs. They are written as they are sent, and never stored.

import (
	"archive/tar"
	"bufio"
	"crypto/sha256"
	"encoding/csv"
	"encoding/hex"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/record"
)

const (
	// itemsName is the file, beside the folders of a job's tasks, that says which item each had.
	itemsName = "items.csv"
	tarBlock  = 512
	// maxSummaries is how many archives of whole jobs have their size and digest in memory.
	maxSummaries = 1024
)

// selection says which outputs an archive holds.
type selection struct {
	Job  record.JobID `json:"job"`
	Name string       `json:"name"`
	// Task, if set, is the one task whose outputs land in the root, but for those in Except.
	Task   *int     `json:"task,omitempty"`
	Except []string `json:"except,omitempty"`
	// Otherwise those of each task that Match land in Folder/<index>.
	Match  string `json:"match,omitempty"`
	Folder string `json:"folder,omitempty"`
}

// Archive is many outputs of one job.
type Archive struct {
	selection
	// Digest covers their places, content and run bits, and not which job made them.
	Digest string
	// sizes are those of the members of each part.
	sizes map[part]int64
}

// A part is the members of an archive that travel together. The fetcher of Apache
// Mesos runs in the C locale, where it cannot unpack names that are not ASCII.
type part string

const (
	allNames   part = "all"
	asciiNames part = "ascii"
	otherNames part = "other"
)

func partOf(name string) part {
	if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return otherNames
	}
	return asciiNames
}

// member is an entry of an archive.
type member struct {
	record.Output
	// isItems marks items.csv, whose bytes are not stored.
	isItems bool
}

func (m member) header() *tar.Header {
	header := &tar.Header{Typeflag: tar.TypeReg, Name: m.Path, Size: m.Size, Mode: 0o644,
		ModTime: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC), Format: tar.FormatGNU}
	if m.Folder {
		header.Typeflag, header.Name = tar.TypeDir, m.Path+"/"
	}
	if m.Folder || m.Executable {
		header.Mode = 0o755
	}
	return header
}

// EachFile visits the files of an archive, with the paths at which they land.
func (f *Finder) EachFile(a Archive, visit func(record.Output) error) error {
	return f.walk(a.selection, func(m member) error {
		if m.Folder || m.isItems {
			return nil
		}
		return visit(m.Output)
	})
}

func (f *Finder) walk(s selection, visit func(member) error) error {
	if s.Task != nil {
		return f.walkTask(s, visit)
	}
	var size byteCounter
	sha, err := blobs.Hash(&size, func(w io.Writer) error { return f.writeItems(w, s.Job) })
	if err == nil {
		err = visit(member{record.Output{Path: path.Join(s.Folder, itemsName), Size: int64(size), SHA256: sha}, true})
	}
	if err != nil {
		return err
	}
	for manifest, err := range f.records.Outputs(s.Job) {
		if err != nil {
			return err
		}
		for _, output := range manifest.Outputs {
			if output.LeftBecause == "" && matches(s.Match, output.Path) {
				output.Path = path.Join(s.Folder, strconv.Itoa(manifest.Attempt.Index), output.Path)
				if err := visit(member{Output: output}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (f *Finder) walkTask(s selection, visit func(member) error) error {
	manifest, err := f.records.TaskOutputs(s.Job, *s.Task)
	if err != nil {
		return err
	}
	for _, output := range manifest.Outputs {
		if output.Path = placeInRoot(s.Name, output.Path); output.LeftBecause == "" && !slices.Contains(s.Except, output.Path) {
			if err := visit(member{Output: output}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *Finder) writeItems(w io.Writer, id record.JobID) error {
	source, err := f.records.Job(id)
	if err != nil {
		return err
	}
	rows, index := csv.NewWriter(w), 0
	if err := rows.Write([]string{"index", "item"}); err != nil {
		return err
	}
	err = f.eachItem(&source, func(item string) error {
		index++
		return rows.Write([]string{strconv.Itoa(index - 1), item})
	})
	if rows.Flush(); err != nil {
		return err
	}
	return rows.Error()
}

func (f *Finder) eachItem(j *record.Job, visit func(item string) error) error {
	if j.Inputs != nil && j.Inputs.Table != "" {
		for row, err := range f.rows(j.Inputs.Table) {
			if err == nil {
				err = visit(row.Item)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	version, err := f.records.Version(j.ID, j.Version)
	for index := 0; index < j.Total && err == nil; index++ {
		row, rowErr := f.Row(j.ID, version.HasItems, j.Inputs, index)
		if err = rowErr; err == nil {
			err = visit(row.Item)
		}
	}
	return err
}

// summaryKey changes whenever the outputs of a whole job may have.
type summaryKey struct {
	job           record.JobID
	match, folder string
	succeeded     int
	ended         time.Time
}

// archive sums up a whole job once for all the tasks that read it.
func (f *Finder) archive(s selection) (Archive, error) {
	if s.Task != nil {
		return f.summarize(s)
	}
	source, err := f.records.Job(s.Job)
	if err != nil {
		return Archive{}, err
	}
	key := summaryKey{s.Job, s.Match, s.Folder, source.Tally.Succeeded, source.Ended}
	f.mu.Lock()
	if len(f.summaries) >= maxSummaries {
		clear(f.summaries)
	}
	if f.summaries[key] == nil {
		f.summaries[key] = sync.OnceValues(func() (Archive, error) { return f.summarize(s) })
	}
	summary := f.summaries[key]
	f.mu.Unlock()
	archive, err := summary()
	if err != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.summaries, key)
	}
	return archive, err
}

func (f *Finder) summarize(s selection) (Archive, error) {
	archive, digest := Archive{selection: s, sizes: map[part]int64{}}, sha256.New()
	err := f.walk(s, func(m member) error {
		fmt.Fprintf(digest, "%s\x00%s %t\x00", m.Path, m.SHA256, m.Executable)
		size := byteCounter((m.Size + tarBlock - 1) / tarBlock * tarBlock)
		err := tar.NewWriter(&size).WriteHeader(m.header())
		archive.sizes[allNames] += int64(size)
		archive.sizes[partOf(m.Path)] += int64(size)
		return err
	})
	if err != nil {
		return Archive{}, fmt.Errorf("read the outputs of job %s: %w", s.Name, err)
	}
	archive.Digest = hex.EncodeToString(digest.Sum(nil))
	return archive, nil
}

// length is that of what writeArchive writes. Two empty blocks end a tar archive.
func (a Archive) length(p part) int64 { return a.sizes[p] + 2*tarBlock }

func (f *Finder) writeArchive(w io.Writer, s selection, p part, open OutputOpener) error {
	buffered := bufio.NewWriterSize(w, 256<<10)
	archive, buffer := tar.NewWriter(buffered), make([]byte, 64<<10)
	err := f.walk(s, func(m member) error {
		if p != allNames && p != partOf(m.Path) {
			return nil
		}
		if err := archive.WriteHeader(m.header()); err != nil || m.Size == 0 {
			return err
		}
		if m.isItems {
			return f.writeItems(archive, s.Job)
		}
		content, err := open(m.SHA256)
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.CopyBuffer(archive, io.LimitReader(content, m.Size), buffer)
		return err
	})
	if err == nil {
		err = archive.Close()
	}
	if err != nil {
		return err
	}
	return buffered.Flush()
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}
