package scheduler_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// openWithImages has the local cluster imitate both containerizers.
func openWithImages(t *testing.T) (r *rig, workDir string) {
	t.Parallel()
	workDir = t.TempDir()
	cluster := testcluster.Plain()
	cluster.Images = map[string]localcluster.Image{
		"app":  {WorkDir: workDir, EntryPoint: []string{"/bin/sh", "-c", `echo "$* as $IMAGE_USER" >"$TASK_ID"`, "sh"}, Cmd: []string{"default"}, Users: []string{"nobody"}},
		"bare": {NoShell: true},
		"oci":  {OCI: true},
	}
	return open(t, scheduler.Config{Master: testcluster.Local(t, cluster).Addr(), ResultsDir: t.TempDir()}), workDir
}

func inImage(name, image string, containerizer job.Containerizer, command job.Command) job.Spec {
	return job.Spec{Name: name, Image: image, Containerizer: containerizer, Command: command, Resources: job.Resources{CPUs: 0.1, MemMiB: 32}}
}

func (r *rig) wantFile(want string, path ...string) {
	r.Helper()
	if got, err := os.ReadFile(filepath.Join(path...)); strings.TrimSpace(string(got)) != want {
		r.Errorf("%s holds %q (%v), want %q", filepath.Join(path...), got, err, want)
	}
}

func TestACommandInAnImageStartsInTheSandbox(t *testing.T) {
	r, _ := openWithImages(t)
	input := filepath.Join(r.dir, "in")
	r.check(os.WriteFile(input, []byte("data"), 0o644))
	line, list := job.Command{Shell: "cp in out"}, job.Command{Argv: []string{"cp", "in", "out"}}
	specs := []job.Spec{
		inImage("line-mesos", "app", "mesos", line), inImage("line-docker", "app", "docker", line),
		inImage("list-docker", "app", "docker", list), inImage("bare-mesos", "bare", "mesos", list), inImage("bare-docker", "bare", "docker", list),
	}
	for i := range specs {
		specs[i].Files, specs[i].Outputs = []job.File{{Source: input, Path: "in"}}, []string{"out"}
	}
	r.submit(specs...)
	for _, spec := range specs {
		r.wantEnd(spec.Name, status.Succeeded)
		r.wantFile("data", r.config.ResultsDir, spec.Name, "0", "out")
	}
}

func TestAnImagesOwnCommandKeepsItsFolderAndTakesArgumentsAndAUser(t *testing.T) {
	r, workDir := openWithImages(t)
	for _, containerizer := range []job.Containerizer{"mesos", "docker"} {
		for want, args := range map[string][]string{"default": nil, "a b": {"a", "b"}} {
			spec := inImage("own", "app", containerizer, job.Command{})
			spec.Args, spec.User = args, "nobody"
			r.submit(spec)
			r.wantEnd("own", status.Succeeded)
			r.wantFile(want+" as nobody", workDir, r.task("own", 0).Attempts[0].MesosID)
		}
	}
}

func TestUnderDockerAKillForMemoryRaisesIt(t *testing.T) {
	r, _ := openWithImages(t)
	spec := inImage("hungry", "app", "docker", job.Command{Shell: `[ $TASK_MEM -ge 64 ] || { x=$(head -c 50000000 /dev/zero | tr '\0' x); sleep 60; }`})
	spec.Resources.MaxMemMiB = 64
	r.submit(spec)
	r.wantEnd("hungry", status.Succeeded)
	if first := r.task("hungry", 0).Attempts[0]; !strings.Contains(first.Cause, "memory") || !strings.HasSuffix(first.Message, "status 137") {
		t.Errorf("the first attempt is %+v", first)
	}
}

func TestWhoseFaultAFailureInAnImageIs(t *testing.T) {
	r, _ := openWithImages(t)
	stranger := inImage("stranger", "bare", "docker", job.Command{Argv: []string{"true"}})
	stranger.User = "nobody"
	r.submit(stranger, inImage("own", "app", "docker", job.Command{Shell: "exit 125"}),
		inImage("silent", "app", "mesos", job.Command{Shell: "exit 3"}), inImage("oci", "oci", "mesos", job.Command{Shell: "true"}))
	for name, want := range map[string]struct {
		outcome status.Outcome
		cause   string
	}{
		"stranger": {status.OutcomeDropped, "Docker could not start the container"}, "own": {status.OutcomeFailed, "exit status 125"},
		"silent": {status.OutcomeFailed, "exit status 3"}, "oci": {status.OutcomeDropped, "OCI image"},
	} {
		r.wantEnd(name, status.Failed)
		if got := r.task(name, 0).Attempts[0]; got.Outcome != want.outcome || !strings.Contains(got.Cause, want.cause) {
			t.Errorf("job %s: got %+v, want %v", name, got, want)
		}
	}
}

func TestWhatAServerRefusesOfAContainer(t *testing.T) {
	config := scheduler.Config{Master: "master:5050", GPUs: true,
		Allowed: &scheduler.Allowed{Users: []string{"www"}, Docker: []string{"gpus", "cap-add=NET_ADMIN"}}}
	parameters := func(list ...string) *job.Docker { return &job.Docker{Parameters: list} }
	for _, c := range []struct {
		spec job.Spec
		want string
	}{
		{job.Spec{User: "www", Docker: parameters("gpus=all", "cap-add=NET_ADMIN"), Resources: job.Resources{GPUs: 1}}, ""},
		{job.Spec{User: "www", Volumes: []job.Volume{{Host: "/", Container: "/host"}}}, ""},
		{job.Spec{Volumes: []job.Volume{{Host: "/", Container: "/host"}}}, "--allow-user root"},
		{job.Spec{User: "root"}, "--allow-user root"},
		{job.Spec{Docker: &job.Docker{Privileged: true}}, "--allow-docker privileged"},
		{job.Spec{Docker: parameters("cap-add=SYS_ADMIN")}, "--allow-docker cap-add"},
		{job.Spec{Resources: job.Resources{GPUs: 1}}, "does not hand to a task"},
	} {
		c.spec.Image, c.spec.Containerizer = "app", job.ContainerizerDocker
		if _, err := config.Check(&c.spec); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.spec, err, c.want)
		}
	}
}
