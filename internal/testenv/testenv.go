// Package testenv holds what the tests of several packages need from the
// machine that they run on.
package testenv

import (
	"os"
	"os/exec"
	"testing"
	"time"
)

// Program returns the path of an outside program. Where it is missing the test
// is skipped, except with CI=true, where it fails.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err == nil {
		return path
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s must be installed when CI=true: %v", name, err)
	}
	t.Skipf("%s is not installed", name)
	return ""
}

// Eventually waits until done returns true. Its limit only keeps a broken test
// from hanging, so it is far above any time that a passing one needs.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(90 * time.Second)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
