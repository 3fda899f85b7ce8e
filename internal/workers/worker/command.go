package worker

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/mesos-scheduler/internal/workers/channel"
)

// environment returns the variables that the task would have in a sandbox of its own.
func (s *sandboxRunner) environment(t *task) []string {
	env := slices.Clone(t.Env)
	for _, inherited := range s.inherited {
		name, value, _ := strings.Cut(inherited, "=")
		if _, set := lookUp(t.Env, name); set || name == channel.TicketVariable {
			continue
		}
		if value == s.dir || name == "MESOS_DIRECTORY" { // in an image, that is the agent's name for the sandbox
			inherited = name + "=" + filepath.Join(value, t.ID.Folder())
		}
		env = append(env, inherited)
	}
	return env
}

func lookUp(env []string, name string) (string, bool) {
	for _, entry := range env {
		if len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// start finds and runs a program as execvp does, which Mesos uses. It returns the id of the new group.
func start(argv, env []string, dir string, files ...*os.File) (int, error) {
	program, err := findProgram(argv[0], env, dir)
	if err != nil {
		return 0, err
	}
	attributes := &syscall.ProcAttr{Dir: dir, Env: env, Sys: ownGroup()}
	for _, file := range files {
		attributes.Files = append(attributes.Files, file.Fd())
	}
	pid, err := syscall.ForkExec(program, argv, attributes)
	if errors.Is(err, syscall.ENOEXEC) { // a script without a "#!" line
		return syscall.ForkExec("/bin/sh", append([]string{"sh", program}, argv[1:]...), attributes)
	}
	return pid, err
}

// findProgram goes by the task's PATH and folder, where package exec would go by ours.
func findProgram(name string, env []string, dir string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	folders, _ := lookUp(env, "PATH")
	for _, folder := range filepath.SplitList(cmp.Or(folders, "/bin:/usr/bin")) {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		if program, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return program, nil
		}
	}
	return "", syscall.ENOENT
}
