package main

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
	// succeededMark is a file in the state of a run that has nothing left to do.
	succeededMark = "succeeded"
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
	dir := filepath.Join(home, "runs", hex.EncodeToString(key[:10]))
	_ = os.Remove(filepath.Join(dir, succeededMark))
	return dir, nil
}

// markSucceeded lets a later run remove this one's state, and removes those that are due.
// It is housekeeping, so a failure is no reason to fail the run.
func (r *run) markSucceeded() {
	if r.State != "" {
		return
	}
	_ = os.WriteFile(filepath.Join(r.config.StateDir, succeededMark), nil, 0o600)
	runs := filepath.Dir(r.config.StateDir)
	entries, _ := os.ReadDir(runs)
	for _, entry := range entries {
		dir := filepath.Join(runs, entry.Name())
		if mark, err := os.Stat(filepath.Join(dir, succeededMark)); err == nil && time.Since(mark.ModTime()) > keepSucceeded {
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
