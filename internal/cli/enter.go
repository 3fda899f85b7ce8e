package cli

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// enterSandbox is what a shell would do for a task in an image that may have none:
// it goes to the sandbox, and becomes the command. No user runs it.
func enterSandbox(argv []string) error {
	if err := os.Chdir(os.Getenv("MESOS_SANDBOX")); err != nil {
		return fmt.Errorf("cannot enter the sandbox: %w", err)
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return fmt.Errorf("cannot run %s: %w", program, syscall.Exec(program, argv, os.Environ())) //nolint:gosec // It is the task's command.
}
