package peers

import (
	"crypto/rand"
	"sync"

	"example.com/mesos-scheduler/status"
)

// directories has the services as the leader last listed them, and keeps them through an election.
type directories struct {
	mu sync.Mutex
	// source is set while this peer leads.
	source            func() *status.Directory
	latest, recovered *status.Directory
	// version is empty for the directory that the peer has started with.
	version string
}

// set needs the lock, or no other goroutine.
func (d *directories) set(directory *status.Directory, version string) {
	d.latest, d.version = directory, version
	if directory.Recovered || d.recovered == nil {
		d.recovered = directory
	}
}

func (d *directories) get() (latest, recovered *status.Directory, version string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.source != nil {
		if own := d.source(); own != d.latest {
			d.set(own, rand.Text())
		}
	}
	return d.latest, d.recovered, d.version
}

// replace does nothing if another directory has come since the question was sent.
func (d *directories) replace(had string, directory *status.Directory, version string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.source == nil && d.version == had {
		d.set(directory, version)
	}
}

func (d *directories) follow(source func() *status.Directory) {
	d.get() // the last of the source before
	d.mu.Lock()
	defer d.mu.Unlock()
	d.source = source
}

// Directory returns the latest snapshot of services and routes. It never waits.
func (p *Peer) Directory() *status.Directory {
	latest, _, _ := p.directories.get()
	return latest
}

// RecoveredDirectory is Directory, but stays with an earlier leader's until the new one has found out what runs.
func (p *Peer) RecoveredDirectory() *status.Directory {
	_, recovered, _ := p.directories.get()
	return recovered
}
