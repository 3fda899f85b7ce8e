package scheduler_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"example.com/mesos-scheduler/internal/blobs"
	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// startSeaweedFS returns the address of its S3 port, where the bucket "work" is ready.
func startSeaweedFS(t *testing.T) string {
	program, dir := testenv.Program(t, "weed"), t.TempDir()
	args := []string{"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.volumeSizeLimitMB=16", "-master.telemetry=false",
		"-master.raftHashicorp", "-volume.max=32", "-volume.minFreeSpace=0", "-s3", "-s3.port.iceberg=0",
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"}
	var address string
	var reserved []net.Listener
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		address, reserved = listener.Addr().String(), append(reserved, listener)
		args = append(args, fmt.Sprintf("-%s=%d", flag, listener.Addr().(*net.TCPAddr).Port))
	}
	for _, listener := range reserved {
		listener.Close()
	}
	t.Setenv("AWS_ACCESS_KEY_ID", "tester") // SeaweedFS takes these as its admin's
	t.Setenv("AWS_SECRET_ACCESS_KEY", "the-testers-secret")
	process := exec.Command(program, args...)
	process.Dir = dir
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewEnvAWS(), Transport: &http.Transport{DisableKeepAlives: true}, MaxRetries: 1})
	if err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "SeaweedFS to take an object", func() bool {
		_ = client.MakeBucket(t.Context(), "work", minio.MakeBucketOptions{}) // it may be there
		_, err := client.PutObject(t.Context(), "work", "trial", strings.NewReader("x"), 1, minio.PutObjectOptions{})
		return err == nil
	})
	return address
}

// bucketFault answers a request in the store's place, or returns false to let it through.
type bucketFault func(http.ResponseWriter, *http.Request) bool

func TestABucketThatIsSlowDownOrFullLosesNothing(t *testing.T) {
	var fault atomic.Pointer[bucketFault]
	transport := &http.Transport{}
	defer transport.CloseIdleConnections()
	store := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: startSeaweedFS(t)})
	store.Transport = transport
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := fault.Load(); f == nil || !(*f)(w, r) {
			store.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	t.Setenv("AWS_ENDPOINT_URL", front.URL)
	r := open(t, scheduler.Config{Blobs: "s3://work/team"})
	r.submit(r.filesJob("early"))
	r.wantEnd("early", status.Failed)

	// start returns once a task runs, whose output is too large for the database. It ends when told to.
	start := func(name string) (finish func()) {
		spec := shellJob(name, 1, `touch "$DIR/$JOB_NAME"; while [ -e "$DIR/$JOB_NAME" ]; do sleep 0.02; done; yes $JOB_NAME | head -c 100000 > out`)
		spec.Env, spec.Outputs = map[string]string{"DIR": r.dir}, []string{"out"}
		r.submit(spec)
		return func() {
			testenv.Eventually(t, name+" to run", func() bool { return os.Remove(filepath.Join(r.dir, name)) == nil })
		}
	}
	wantSavedOnce := func(name string) {
		fault.Store(nil)
		if r.wantEnd(name, status.Succeeded); len(r.task(name, 0).Attempts) != 1 {
			t.Errorf("the task of %s has run again", name)
		}
	}

	stalled, resume := make(chan struct{}, 100), make(chan struct{})
	fault.Store(new(bucketFault(func(http.ResponseWriter, *http.Request) bool { stalled <- struct{}{}; <-resume; return false })))
	start("slow")()
	<-stalled
	r.submit(shellJob("bystander", 1, "true"))
	if r.wantEnd("bystander", status.Succeeded); r.task("slow", 0).State.Ended() {
		t.Error("a task has ended before its output was in the bucket")
	}
	close(resume)
	wantSavedOnce("slow")

	for name, test := range map[string]struct {
		fault bucketFault
		kind  error
	}{
		"down": {func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }, blobs.ErrUnavailable},
		"full": {func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPut {
				w.WriteHeader(http.StatusInsufficientStorage)
			}
			return r.Method == http.MethodPut
		}, scheduler.ErrNoRoom},
	} {
		finish := start(name)
		fault.Store(&test.fault)
		finish()
		testenv.Eventually(t, name+" to say why it waits", func() bool {
			j, err := r.Job(r.ctx, name)
			return err == nil && strings.Contains(j.Waiting, "s3://work/team")
		})
		if _, err := r.Submit(r.ctx, job.Set{Jobs: []job.Spec{r.filesJob("refused")}}); !errors.Is(err, test.kind) {
			t.Errorf("while the bucket is %s, a job with an input gets %v", name, err)
		}
		wantSavedOnce(name)
	}

	r.check(r.Close())
	r.check(os.RemoveAll(filepath.Join(r.config.StateDir, "bucket-copies")))
	r.reopen()
	r.wantFilesOf("early")
	restored := t.TempDir()
	r.restoreInto(restored)
	r.config.Blobs = ""
	file, err := r.openHeld(restored).OpenOutput(r.ctx, "full", 0, "out")
	r.check(err)
	r.check(file.Close())
}
