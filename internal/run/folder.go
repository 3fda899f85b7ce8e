package run

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"example.com/mesos-scheduler/internal/master"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/scheduler"
)

const (
	// overMark is a file in the folder of a run whose end the user has seen. That
	// its jobs have ended is not enough, since it may have crashed before the summary.
	overMark = "over"
	// A run that succeeded says so in its mark, and its folder is removed after keepSucceeded.
	succeededText = "succeeded\n"
	keepSucceeded = 30 * 24 * time.Hour
)

// Folder is the absolute path of a run's state.
type Folder string

// FolderFor returns the folder under home that belongs to this master and these
// jobs. The master's address is empty for the embedded cluster.
func FolderFor(home, masterAddress, jobsIdentity string) (Folder, error) {
	cluster := ""
	if masterAddress != "" {
		client, err := master.New(master.Config{Address: masterAddress})
		if err != nil {
			return "", err
		}
		cluster = client.String() // the same however it was spelt
		client.Close()
	}
	key := sha256.Sum256([]byte(cluster + "\x00" + jobsIdentity))
	return Folder(filepath.Join(home, "runs", hex.EncodeToString(key[:10]))), nil
}

// HasRun reports whether an earlier run has left its state here.
func (f Folder) HasRun() bool { return store.Exists(string(f)) }

// EarlierResults returns where an earlier run put its outputs, if a run in this
// mode may go on with it, and otherwise "". Call it before the folder is opened.
func (f Folder) EarlierResults(mode Mode) (string, error) {
	if !f.HasRun() || mode == Fresh || (mode == Resume && f.markedOver()) {
		return "", nil
	}
	earlier, err := scheduler.StoredConfig(string(f))
	return earlier.ResultsDir, err
}

// RemoveOldSiblings removes the folders of other runs that succeeded long ago.
// It is only for a folder from FolderFor, and as housekeeping it ignores errors.
func (f Folder) RemoveOldSiblings() {
	runs := filepath.Dir(string(f))
	entries, _ := os.ReadDir(runs)
	for _, entry := range entries {
		other := Folder(filepath.Join(runs, entry.Name()))
		mark, err := os.Stat(other.markPath())
		if err == nil && mark.Size() == int64(len(succeededText)) && time.Since(mark.ModTime()) > keepSucceeded {
			_ = os.RemoveAll(string(other))
		}
	}
}

func (f Folder) markPath() string { return filepath.Join(string(f), overMark) }

func (f Folder) markedOver() bool {
	_, err := os.Stat(f.markPath())
	return err == nil
}

func (f Folder) markOver(succeeded bool) error {
	text := ""
	if succeeded {
		text = succeededText
	}
	return os.WriteFile(f.markPath(), []byte(text), 0o600)
}

func (f Folder) unmarkOver() error { return os.RemoveAll(f.markPath()) }
