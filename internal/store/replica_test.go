package store

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// sharedLog applies each entry to the leader's own store, and keeps it for the others.
type sharedLog struct {
	leader  Replica
	entries [][]byte
	deposed bool
}

func (l *sharedLog) Append(entry []byte) (bool, error) {
	l.entries = append(l.entries, entry)
	applied, err := l.leader.Apply([][]byte{entry})
	return applied[0], err
}

func (l *sharedLog) Confirm() error {
	if l.deposed {
		return ErrNotLeading
	}
	return nil
}

func openReplica(t *testing.T) Replica {
	t.Helper()
	r, err := OpenReplica(t.TempDir())
	check(t, err)
	t.Cleanup(func() { r.Close() })
	return r
}

func lead(t *testing.T, r Replica) *sharedLog {
	t.Helper()
	log := &sharedLog{leader: r}
	check(t, r.Lead(log))
	return log
}

// dump lists every key, value and sequence but the position.
func dump(t *testing.T, s *Store) string {
	t.Helper()
	var all strings.Builder
	var walk func(b *bolt.Bucket) error
	walk = func(b *bolt.Bucket) error {
		return b.ForEach(func(key, value []byte) error {
			if inner := b.Bucket(key); inner != nil {
				fmt.Fprintf(&all, "%q, at %d:\n", key, inner.Sequence())
				return walk(inner)
			}
			if string(key) != positionKey {
				fmt.Fprintf(&all, "%q=%q\n", key, value)
			}
			return nil
		})
	}
	check(t, s.db.View(func(tx *bolt.Tx) error { return walk(tx.Cursor().Bucket()) }))
	return all.String()
}

// writeAtRandom makes the same writes, of every kind, for the same seed.
func writeAtRandom(t *testing.T, s *Store, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range 40 {
		id, index, at := record.JobID(1+random.IntN(3)), random.IntN(4), time.Unix(int64(i), 0).UTC()
		attempt, sha := record.AttemptID{Job: id, Index: index, Number: 1}, strings.Repeat(fmt.Sprint(index), 64)
		switch random.IntN(8) {
		case 0:
			check(t, s.Commit(&record.Writes{DeletedJobs: []record.JobID{id}}))
		case 1:
			check(t, errors.Join(s.PruneEvents(at, 2), s.PruneReceipts(at), s.ForgetSecrets()))
		case 2:
			_, err := s.ClaimToken(attempt, sha)
			check(t, errors.Join(err, s.SetWebhookCursor(new(uint64(i))), s.SetIdentity(Identity{ArtifactPort: i})))
		default:
			check(t, s.Commit(&record.Writes{
				Jobs: []record.Job{{ID: id}}, Items: []record.Items{{Job: id, Items: []string{"a", sha}}}, Users: []record.User{{Name: sha}},
				Tasks:     []record.Task{task(id, index, append(results(), "")[random.IntN(4)])},
				Manifests: []*record.Manifest{{Attempt: attempt, Outputs: []record.Output{{Path: "\xff", SHA256: sha}}, Small: map[string][]byte{sha: {}}}},
				Receipts:  []record.Receipt{{Key: sha, Time: at}}, Secrets: []record.Secret{{Name: sha, Sealed: []byte{1}}},
				Events: []record.Event{{Time: at, Kind: status.EventKind("any"), JobID: uint64(id), Name: "n"}},
			}))
		}
	}
}

func TestEveryPeerEndsUpWithWhatASingleStoreHas(t *testing.T) {
	single, leader, follower := openIn(t, t.TempDir()), openReplica(t), openReplica(t)
	log := lead(t, leader)
	writeAtRandom(t, single, 1)
	writeAtRandom(t, leader.Store, 1)
	// A peer that has crashed is given a part of the log again.
	for _, entries := range [][][]byte{log.entries[:30], log.entries[10:]} {
		_, err := follower.Apply(entries)
		check(t, err)
	}
	if want := dump(t, single); dump(t, leader.Store) != want || dump(t, follower.Store) != want {
		t.Errorf("a single store has\n%s\nthe leader\n%s\nand the follower\n%s", want, dump(t, leader.Store), dump(t, follower.Store))
	}
}

func TestAReceivedStateGoesOnFromTheLog(t *testing.T) {
	leader, newcomer := openReplica(t), openReplica(t)
	log := lead(t, leader)
	writeAtRandom(t, leader.Store, 2)
	if _, err := newcomer.Apply(log.entries[5:]); !errors.Is(err, errBehindItsLog) {
		t.Errorf("a gap in the log gave %v", err)
	}
	sent, size, err := leader.Send()
	check(t, err)
	writeAtRandom(t, leader.Store, 3)
	file, err := newcomer.Receive()
	check(t, err)
	if n, err := io.Copy(file, sent); err != nil || n != size {
		t.Fatalf("copied %d of %d bytes: %v", n, size, err)
	}
	check(t, errors.Join(sent.Close(), newcomer.Adopt(file)))
	_, err = newcomer.Apply(log.entries)
	check(t, err)
	if dump(t, newcomer.Store) != dump(t, leader.Store) {
		t.Error("the newcomer's state is not the leader's")
	}
}

func TestADeposedLeaderNeitherWritesNorCallsBytesUnused(t *testing.T) {
	old, successor := openReplica(t), openReplica(t)
	if err := old.SetIdentity(Identity{}); !errors.Is(err, ErrNotLeading) {
		t.Errorf("a standby's write gave %v", err)
	}
	oldLog, newLog := lead(t, old), lead(t, successor)
	oldLog.deposed = true
	_, inUseErr := old.InUse(strings.Repeat("0", 64))
	if _, _, err := old.InputsInUse(); !errors.Is(err, ErrNotLeading) || !errors.Is(inUseErr, ErrNotLeading) {
		t.Errorf("asking what is in use gave %v and %v", err, inUseErr)
	}
	check(t, successor.SetIdentity(Identity{Role: "new"}))
	_, err := old.Apply(newLog.entries)
	check(t, err)
	if err := old.SetIdentity(Identity{Role: "old"}); !errors.Is(err, ErrNotLeading) || dump(t, old.Store) != dump(t, successor.Store) {
		t.Errorf("a write that was based on an older state gave %v", err)
	}
}

func TestASingleSchedulerRefusesAPeersState(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, PeerFolder), 0o700))
	if _, err := Open(dir); !errors.Is(err, ErrReplica) {
		t.Errorf("got %v", err)
	}
}
