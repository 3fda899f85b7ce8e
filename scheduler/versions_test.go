package scheduler_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// pageService has an instance that notes the content of its input file in the ledger.
func (r *rig) pageService(name, content string) job.Spec {
	input := filepath.Join(r.TempDir(), "page")
	r.check(os.WriteFile(input, []byte(content+"\n"), 0o644))
	spec := shellJob(name, 0, `cat page >> "$DIR/ledger"; touch up; sleep 600`)
	spec.Env, spec.Files = map[string]string{"DIR": r.dir}, []job.File{{Source: input, Path: "page"}}
	spec.Service = &job.Service{Instances: 1, Drain: job.Duration(time.Millisecond), MaxExtra: new(2),
		Health: &job.Health{Command: "test -e up", Interval: job.Duration(20 * time.Millisecond)}}
	return spec
}

func TestTheLastTenVersionsKeepTheirFiles(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{}) // with no retention, Close prunes every input that no job has
	var hashes []string
	for version := 1; version <= 12; version++ {
		spec := r.pageService("web", "page"+strconv.Itoa(version))
		spec.Service.Instances = 0
		r.submit(spec)
		hashes = append(hashes, spec.Files[0].SHA256)
	}
	r.reopen()
	for i, sha := range hashes {
		if r.Artifacts().Has(sha) != (i >= 2) {
			t.Errorf("the file of version %d is kept: %v", i+1, r.Artifacts().Has(sha))
		}
	}
	if _, err := r.Rollback(r.ctx, "web", 2); !errors.Is(err, scheduler.ErrNotFound) {
		t.Errorf("going back to a version that is gone: %v", err)
	}
	if _, err := r.Rollback(r.ctx, "web", 0); !errors.Is(err, scheduler.ErrConflict) {
		t.Errorf("going back, with no version that has ever run: %v", err)
	}
	_, err := r.Rollback(r.ctx, "web", 3)
	r.check(err)
	_, err = r.Scale(r.ctx, "web", 1)
	r.check(err)
	if r.wantEnd("web", status.Running); fmt.Sprint(r.ledger()) != "[page3]" {
		t.Errorf("the instances had %v", r.ledger())
	}
}

func TestAServiceOfFormat1CanBeRolledBackTo(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	r := open(t, scheduler.Config{StateDir: dir})
	r.submit(r.pageService("service", "new"))
	r.wantEnd("service", status.Running)
	r.reopen()
	_, err := r.Rollback(r.ctx, "service", 0)
	r.check(err)
	shown, err := r.Spec(r.ctx, "service", 0)
	r.check(err)
	history, err := r.History(r.ctx, "service")
	r.check(err)
	if shown.Version != 1 || shown.Spec.Command.Shell != "sleep 60" || len(history.Versions) != 2 || history.Versions[1].Submitted.IsZero() {
		t.Errorf("it is now %+v, with the history %+v", shown, history)
	}
}

func TestInstancesWithAnOldDiscoveryAddressAreNamedUntilARestart(t *testing.T) {
	t.Parallel()
	r := open(t, scheduler.Config{Master: testcluster.Start(t), Advertise: "127.0.0.1"})
	r.submit(r.pageService("web", "page"))
	r.wantEnd("web", status.Running)
	warning := func() string { return r.Directory().Services["web"].Warning }
	if r.reopen(); warning() != "" {
		t.Errorf("at the same address: %s", warning())
	}
	r.config.Advertise = "localhost"
	for range 2 {
		if r.reopen(); !strings.Contains(warning(), "1 instance has http://127.0.0.1:") || !strings.HasSuffix(warning(), "scheduler restart web") {
			t.Errorf("at another address: %q", warning())
		}
	}
	_, err := r.Restart(r.ctx, "web")
	r.check(err)
	testenv.Eventually(t, "the warning to go", func() bool { return warning() == "" })
}
