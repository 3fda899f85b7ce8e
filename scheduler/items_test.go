package scheduler_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

func sha256Of(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func TestAURLIsCheckedBeforeTheCommandRuns(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{})
	var archive bytes.Buffer
	packer := tar.NewWriter(&archive)
	r.check(packer.WriteHeader(&tar.Header{Name: "packed", Mode: 0o644}))
	r.check(packer.Close())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive.Bytes()) }))
	defer server.Close()

	good, bad := shellJob("good", 1, `test -e packed -a -e "-a b"`), r.ledgerJob("bad", 1)
	good.Files = []job.File{
		{URL: server.URL + "/x.tar", Extract: true, SHA256: sha256Of(archive.Bytes())},
		{URL: server.URL + "/x", Path: "-a b", SHA256: sha256Of(archive.Bytes())},
	}
	bad.Files = []job.File{good.Files[0], {URL: server.URL + "/model", SHA256: sha256Of(nil)}}
	r.release()
	r.submit(good, bad)
	r.wantEnd("good", status.Succeeded)
	r.wantEnd("bad", status.Failed)
	r.wantEachStartedOnce(0)
	testenv.Eventually(t, "the cause in the status", func() bool {
		return strings.Contains(r.wantEnd("bad", status.Failed).Failures[0].LastLine, "the sha256 of model is "+sha256Of(archive.Bytes()))
	})
}

func TestATablesFilesAreKeptUntilItsJobHasSucceeded(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{})
	content, input := []byte("as submitted"), filepath.Join(t.TempDir(), "input")
	r.check(os.WriteFile(input, content, 0o644))
	spec := shellJob("work", 0, `grep submitted "$TASK_ITEM" && test -e "`+r.dir+`/release"`)
	var err error
	spec.Table, err = job.EachFile(filepath.Dir(input), "*")
	r.check(err)
	r.submit(spec)
	r.wantEnd("work", status.Failed)

	r.check(os.Remove(input))
	r.reopen() // closing prunes
	r.release()
	_, err = r.Retry(r.ctx, "work", nil)
	r.check(err)
	r.wantEnd("work", status.Succeeded)

	r.reopen()
	if item, kept := r.task("work", 0).Item, r.Artifacts().Has(sha256Of(content)); item != "input" || kept {
		t.Errorf("the item is %q, and that its file is kept is %v", item, kept)
	}
}
