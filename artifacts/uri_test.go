package artifacts

import (
	"regexp"
	"strings"
	"testing"

	"example.com/mesos-scheduler/job"
)

func TestURI(t *testing.T) {
	type uri struct {
		value, output              string
		extract, executable, cache bool
	}
	sha := sum("content")
	stored := "http://s:1/artifacts/" + sha + "/"
	uniqueFolder := regexp.MustCompile(`^\.archives/[0-9a-f]{16}/`)
	for name, c := range map[string]struct {
		file job.File
		want uri
	}{
		"odd name": {
			job.File{SHA256: sha, Path: `d/it's\ 数%#?.sh`, Executable: true},
			uri{value: stored + "it_s_.sh", output: `d/it's\ 数%#?.sh`, executable: true, cache: true},
		},
		"archive as a file": {
			job.File{SHA256: sha, Path: "x.tgz"},
			uri{value: stored + "x.tgz", output: "x.tgz", cache: true},
		},
		"empty file": {
			job.File{SHA256: sum(""), Path: "x"},
			uri{value: "http://s:1/artifacts/" + sum("") + "/x", output: "x"},
		},
		"long name": {
			job.File{SHA256: sha, Path: strings.Repeat("n", 200)},
			uri{value: stored + strings.Repeat("n", 32), output: strings.Repeat("n", 200), cache: true},
		},
		"folder named like an archive": {
			job.File{SHA256: sha, Path: "d.gz", Folder: true},
			uri{value: stored + "archive.tar", output: "ASIDE/archive.tar", extract: true, cache: true},
		},
		"archive with the run bit, in upper case": {
			job.File{SHA256: sha, Path: "d/X.TAR.GZ", Extract: true, Executable: true},
			uri{value: stored + "archive.tar.gz", output: "ASIDE/archive.tar.gz", extract: true, cache: true},
		},
		"bare gz": {
			job.File{SHA256: sha, Path: "d/a b.csv.GZ", Extract: true},
			uri{value: stored + "a_b.csv.GZ", output: "ASIDE/a b.csv.gz", extract: true},
		},
		"URL of an archive": {
			job.File{URL: "https://h/x.tgz?sig=a%2Fb+c", Path: "x.tgz"},
			uri{value: "https://h/x.tgz?sig=a%2Fb+c", output: "x.tgz"},
		},
		"URL to unpack": {
			job.File{URL: "https://h/x.zip?sig=1", Path: "x.zip", Extract: true},
			uri{value: "https://h/x.zip?sig=1", output: "ASIDE/archive.zip", extract: true},
		},
		"URL that Mesos would refuse": {
			job.File{URL: `ftp://o'b@h/it's é?q=\`, Path: "tool", Executable: true},
			uri{value: "ftp://o%27b@h/it%27s%20%C3%A9?q=%5C", output: "tool", executable: true},
		},
		"URL for Hadoop": {
			job.File{URL: "hdfs:///a é", Path: "a é"},
			uri{value: "hdfs:///a é", output: "a é"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := URI("http://s:1/", c.file)
			output := uniqueFolder.ReplaceAllString(got.GetOutputFile(), "ASIDE/")
			equal(t, uri{got.Value, output, got.GetExtract(), got.GetExecutable(), got.GetCache()}, c.want)
		})
	}
}

func TestArchivesOfOneNameDoNotCollide(t *testing.T) {
	outputs := map[string]bool{}
	for _, f := range []job.File{{URL: "http://h/1/x.tar"}, {URL: "http://h/2/x.tar"}, {SHA256: sum("1")}, {SHA256: sum("2")}} {
		f.Path, f.Extract = "x.tar", true
		outputs[*URI("http://s", f).OutputFile] = true
	}
	equal(t, len(outputs), 4)
}
