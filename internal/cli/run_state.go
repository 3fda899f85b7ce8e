package cli

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/master"
)

const (
	// overMark is a file in the state of a run whose end the user has been told.
	// Ended jobs alone do not show that: a crash may have come in between.
	overMark = "over"
	// A run that succeeded says so in its mark, and its state is removed after keepSucceeded.
	succeededText = "succeeded\n"
	keepSucceeded = 30 * 24 * time.Hour
)

// stateDir returns --state, or else a folder that only this master and job lead to.
func (c *runCmd) stateDir(jobIdentity string) (string, error) {
	if c.State != "" {
		return filepath.Abs(c.State)
	}
	home, err := stateHome()
	if err != nil {
		return "", err
	}
	cluster := ""
	if address := strings.TrimSpace(c.Master); address != "" {
		client, err := master.New(master.Config{Address: address})
		if err != nil {
			return "", usageError{err}
		}
		cluster = client.String() // the same however it was spelt
		client.Close()
	}
	key := sha256.Sum256([]byte(cluster + "\x00" + jobIdentity))
	return filepath.Join(home, "runs", hex.EncodeToString(key[:10])), nil
}

func (r *run) markPath() string { return filepath.Join(r.config.StateDir, overMark) }

func (r *run) markedOver() bool {
	_, err := os.Stat(r.markPath())
	return err == nil
}

func (r *run) markOver(succeeded bool) error {
	text := ""
	if succeeded {
		text = succeededText
	}
	return os.WriteFile(r.markPath(), []byte(text), 0o600)
}

func (r *run) unmarkOver() error { return os.RemoveAll(r.markPath()) }

// removeOldRuns is housekeeping, so a failure is no reason to fail this run.
func (r *run) removeOldRuns() {
	if r.State != "" {
		return
	}
	runs := filepath.Dir(r.config.StateDir)
	entries, _ := os.ReadDir(runs)
	for _, entry := range entries {
		dir := filepath.Join(runs, entry.Name())
		mark, err := os.Stat(filepath.Join(dir, overMark))
		if err == nil && mark.Size() == int64(len(succeededText)) && time.Since(mark.ModTime()) > keepSucceeded {
			_ = os.RemoveAll(dir)
		}
	}
}

var plainWord = regexp.MustCompile(`^[\w./:@%+=,-]+$`)

// shellWord quotes text for a command that the user may paste.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
