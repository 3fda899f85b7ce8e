package peers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/raft"

	"example.com/mesos-scheduler/internal/disk"
	"example.com/mesos-scheduler/internal/store"
)

// Leave makes the state of a peer that has stopped a single server's, and returns how many commits it has.
//
// It applies the whole log. The last entries may have been committed, and acted on, without this peer hearing so.
func Leave(stateDir string) (commits uint64, err error) {
	if !store.Exists(stateDir) || !store.IsReplica(stateDir) {
		return 0, fmt.Errorf("%s is not the state directory of a peer", stateDir)
	}
	replica, err := store.OpenReplica(stateDir)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, replica.Close()) }()
	l, err := openLedger(stateDir)
	if err != nil {
		return 0, err
	}
	if err := errors.Join(applyRest(l, replica), l.Close()); err != nil {
		return 0, err
	}
	if commits, err = replica.Position(); err != nil {
		return 0, err
	}
	return commits, errors.Join(os.RemoveAll(filepath.Join(stateDir, store.PeerFolder)), disk.SyncFolder(stateDir))
}

func applyRest(l *ledger, replica store.Replica) error {
	snapshot := l.get().Snapshot
	if snapshot == nil {
		return nil
	}
	last, err := l.LastIndex()
	for index := snapshot.Index + 1; index <= last && err == nil; index++ {
		var log raft.Log
		if err = l.GetLog(index, &log); err == nil && log.Type == raft.LogCommand {
			_, err = replica.Apply([][]byte{log.Data})
		}
	}
	return err
}
