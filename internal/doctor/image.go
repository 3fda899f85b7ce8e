package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// Image is an image to check. It is not checked if Name is empty.
type Image struct {
	Name string
	// Login, if set, is the path of a Docker config.json.
	Login string
}

// imageCommand uses only what is built into a shell.
const imageCommand = `read proof <proof.txt; echo "$proof" >copy.txt`

// checkImage has a task in the image copy an input to an output. It never runs the image's own command.
func (e *exam) checkImage(ctx context.Context) (finding, cure string, err error) {
	spec := job.Spec{
		Name: "image", Image: e.image.Name, Command: job.Command{Shell: imageCommand}, Workers: job.WorkersNever,
		Files: []job.File{{Source: filepath.Join(e.dir, "proof.txt"), Path: "proof.txt"}}, Outputs: []string{"copy.txt"},
		Resources: job.Resources{CPUs: 0.1, MemMiB: 64},
	}
	if e.image.Login != "" {
		spec.Files = append(spec.Files, job.File{Source: e.image.Login, Path: job.RegistryLoginPath})
	}
	if _, err := e.scheduler.Submit(ctx, job.Set{Jobs: []job.Spec{spec}}); err != nil {
		return "", "", err
	}
	attempt, err := e.awaitAttempt(ctx, spec.Name, ended)
	if err != nil {
		return "", "a large image takes long to pull: raise --patience, and the agents' --executor_registration_timeout", err
	}
	containerizer := job.ContainerizerMesos
	if e.config.Docker {
		containerizer = job.ContainerizerDocker
	}
	started := fmt.Sprintf("%s started %s under %s", attempt.Hostname, e.image.Name, containerizer)
	if attempt.Outcome != status.OutcomeSucceeded {
		return e.explainImage(ctx, attempt, started)
	}
	if copied, _ := os.ReadFile(filepath.Join(e.dir, "results", spec.Name, "0", "copy.txt")); strings.TrimSpace(string(copied)) != e.proof {
		return "", "start the agents with the default --sandbox_directory, /mnt/mesos/sandbox",
			errors.New(started + ", but the task's output did not hold its input")
	}
	return started + "; an input went in, and an output came home", "", nil
}

func (e *exam) explainImage(ctx context.Context, attempt status.Attempt, started string) (finding, cure string, err error) {
	stderr, _ := e.log(ctx, "image", true)
	if said := string(stderr); strings.Contains(said, "Failed to execute '/bin/sh'") || strings.Contains(said, "exec /bin/sh failed") {
		return started + "; it has no /bin/sh, so write its commands as lists. Inputs and outputs were not checked", "", nil
	}
	err = fmt.Errorf("on %s: %s", attempt.Hostname, attempt.Cause)
	var own strings.Builder
	filter := sandbox.WithoutMesosLines(&own)
	_, _ = filter.Write(stderr) // a builder cannot fail
	_ = filter.Close()
	if why := cmp.Or(sandbox.LaunchFailure(stderr), strings.TrimSpace(own.String())); why != "" {
		err = fmt.Errorf("%w: %s", err, why)
	}
	if attempt.Outcome == status.OutcomeFailed {
		return "", "the image's user must be able to write to the sandbox: name one with --user that the image and the agents both have", err
	}
	return "", "check the image's name, --containerizer and --user, and give --registry-login for a private image", err
}
