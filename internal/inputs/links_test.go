package inputs

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

// madeJob is a job whose tasks have each made the same paths, with the path as content.
type madeJob struct {
	tasks int
	paths []string
	// lost is a path whose bytes are gone.
	lost string
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (m *madeJob) Job(id record.JobID) (record.Job, error) {
	return record.Job{ID: id, Total: m.tasks, Tally: record.Tally{Succeeded: m.tasks}}, nil
}
func (m *madeJob) Version(record.JobID, int) (record.Version, error) { return record.Version{}, nil }
func (m *madeJob) Item(record.JobID, int) (string, error)            { return "", nil }

func (m *madeJob) Outputs(id record.JobID) iter.Seq2[*record.Manifest, error] {
	return func(yield func(*record.Manifest, error) bool) {
		for index := range m.tasks {
			if !yield(m.TaskOutputs(id, index)) {
				return
			}
		}
	}
}

func (m *madeJob) TaskOutputs(_ record.JobID, index int) (*record.Manifest, error) {
	manifest := &record.Manifest{Attempt: record.AttemptID{Index: index}}
	for _, name := range m.paths {
		manifest.Outputs = append(manifest.Outputs, record.Output{Path: name, Size: int64(len(name)), SHA256: hashOf(name)})
	}
	return manifest, nil
}

func (m *madeJob) open(sha string) (io.ReadCloser, error) {
	for _, name := range m.paths {
		if hashOf(name) == sha && name != m.lost {
			return io.NopCloser(strings.NewReader(name)), nil
		}
	}
	return nil, fs.ErrNotExist
}

func serveLinks(t *testing.T, made *madeJob) *Links {
	links := &Links{Finder: NewFinder(nil, made), Key: []byte("key"), Open: made.open, Logger: slog.New(slog.DiscardHandler)}
	server := httptest.NewServer(links)
	t.Cleanup(server.Close)
	links.BaseURL = server.URL
	return links
}

func urlsFor(t *testing.T, links *Links, spec job.Spec, onlyASCII bool) (urls []string) {
	version, in := &record.Version{Spec: spec}, &record.Inputs{Sources: []record.Parent{{ID: 1, Name: "map"}}}
	uris, _, err := links.URIs(version, in, 0)
	if !onlyASCII {
		forTask, forAll, workerErr := links.WorkerURIs(version, in, 0)
		uris, err = slices.Concat(forTask, forAll), workerErr
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, uri := range uris {
		urls = append(urls, uri.Value)
	}
	return urls
}

func fetch(url string) ([]byte, error) {
	response, err := http.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	return io.ReadAll(response.Body)
}

func reduce(match string) job.Spec {
	return job.Spec{JobFiles: []job.OutputsOf{{Job: "map", As: "in", Match: match}}}
}

func TestAnArchiveHasWhatMatchesAndItsAnnouncedLength(t *testing.T) {
	long := strings.Repeat("long/", 60) + "x"
	links := serveLinks(t, &madeJob{tasks: 1, paths: []string{"a.txt", long, "sub/b.txt", "sub/\xff"}})
	for _, c := range []struct {
		match     string
		onlyASCII bool
		want      [][]string
	}{
		{"", false, [][]string{{"items.csv", "0/a.txt", "0/" + long, "0/sub/b.txt", "0/sub/\xff"}}},
		{"*.txt", true, [][]string{{"items.csv", "0/a.txt"}}},
		{"**/*.txt", true, [][]string{{"items.csv", "0/a.txt", "0/sub/b.txt"}}},
		{"./sub/", true, [][]string{{"items.csv", "0/sub/b.txt"}, {"0/sub/\xff"}}},
	} {
		var got [][]string
		for _, url := range urlsFor(t, links, reduce(c.match), c.onlyASCII) {
			body, err := fetch(url)
			if err != nil {
				t.Fatal(err)
			}
			if head, err := http.Head(url); err != nil || head.Body.Close() != nil || head.ContentLength != int64(len(body)) {
				t.Errorf("HEAD gave %v, %v for %d bytes", head, err, len(body))
			}
			var names []string
			archive := tar.NewReader(bytes.NewReader(body))
			for header, err := archive.Next(); err == nil; header, err = archive.Next() {
				names = append(names, strings.TrimPrefix(header.Name, "in/"))
			}
			got = append(got, names)
		}
		if !slices.EqualFunc(got, c.want, slices.Equal) {
			t.Errorf("match %q gave %q, want %q", c.match, got, c.want)
		}
	}
}

func TestALaunchStaysSmallHoweverManyOutputsItGets(t *testing.T) {
	for _, c := range []struct {
		made madeJob
		spec job.Spec
	}{
		{madeJob{tasks: 5000, paths: []string{"sum"}}, reduce("")},
		{madeJob{tasks: 1, paths: strings.Split("a b c d e f g h i", " ")}, job.Spec{EachTask: "map"}},
	} {
		if urls := urlsFor(t, serveLinks(t, &c.made), c.spec, true); len(urls) != 1 || len(urls[0]) > 400 {
			t.Errorf("got %q, want one short URL", urls)
		}
	}
}

func TestOnlyASignedLinkIsServed(t *testing.T) {
	links := serveLinks(t, &madeJob{tasks: 1, paths: []string{"secret"}})
	forger := *links
	forger.Key = []byte("guess")
	for _, spec := range []job.Spec{{EachTask: "map"}, reduce("")} {
		if body, err := fetch(urlsFor(t, links, spec, true)[0]); err != nil || !bytes.Contains(body, []byte("secret")) {
			t.Errorf("a signed link gave %q, %v", body, err)
		}
		if _, err := fetch(urlsFor(t, &forger, spec, true)[0]); err == nil {
			t.Error("a link that was signed with another key is served")
		}
	}
}

func TestALinkNeverGivesOtherContentOrAPartOfIt(t *testing.T) {
	made := &madeJob{tasks: 1, paths: []string{"sum"}}
	links := serveLinks(t, made)
	before := urlsFor(t, links, reduce(""), true)[0]
	made.tasks++
	if _, err := fetch(before); err == nil {
		t.Error("a link is served although the job's outputs have changed")
	}
	after := urlsFor(t, links, reduce(""), true)[0]
	if _, err := fetch(after); err != nil {
		t.Errorf("the new link gave %v", err)
	}
	made.lost = "sum"
	if _, err := fetch(after); err == nil {
		t.Error("an archive that lacks a file looks whole")
	}
}
