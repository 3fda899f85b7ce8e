package localcluster

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"net/http"
	"syscall"
	"time"

	"example.com/mesos-scheduler/internal/localcluster/process"
)

// Unlike Mesos's agents, this cluster shares one process, and so its limits,
// with all its tasks' launches and often with a scheduler. Running short is no
// fault of a task, so the task waits.

const (
	// descriptorsPerLaunch covers two logs, a download with both ends of its connection, and the folders.
	descriptorsPerLaunch = 10
	maxLaunchWidth       = 1024
	maxShortagePause     = time.Second
)

// quarterOfDescriptors is what launches may use, and so may idle connections.
func quarterOfDescriptors() int {
	limit := syscall.Rlimit{Cur: 256}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // or else macOS's default stands
	return int(min(limit.Cur/4, math.MaxInt32))
}

// launchWidth is how many launches may be under way.
func launchWidth() int {
	return min(max(quarterOfDescriptors()/descriptorsPerLaunch, 1), maxLaunchWidth)
}

// sparingConnections closes a connection after its answer if many are open. A
// scheduler's pool of idle ones could else keep all descriptors, two for each.
func (c *Cluster) sparingConnections(next http.Handler) http.Handler {
	most := int64(quarterOfDescriptors() / 2)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.connections.Load() > most {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

func isShortage(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.EAGAIN) || errors.Is(err, process.ErrFull)
}

// whenPossible repeats start until it does not run short of descriptors or processes, or ctx ends.
func whenPossible(ctx context.Context, start func() (*process.Group, error)) (*process.Group, error) {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, maxShortagePause) {
		// Launches that paused alike would run short together again.
		if group, err := start(); !isShortage(err) || !sleep(ctx, pause/2+rand.N(pause/2)) {
			return group, err
		}
	}
}

func (c *Cluster) runLaunchWhenPossible(k *container) (*process.Group, error) {
	select {
	case c.launching <- struct{}{}:
		defer func() { <-c.launching }()
	case <-k.ctx.Done():
		return nil, k.ctx.Err()
	}
	return whenPossible(k.ctx, func() (*process.Group, error) { return c.runLaunch(k) })
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
