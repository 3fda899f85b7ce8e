package process

import (
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A tag marks all descendants of one command, wherever they go. It is their
// soft limit on file locks, which Linux passes on to children and has not
// enforced since 2.4. Unlike a variable, it survives `env -i` and is not copied
// by a process that is no descendant. On macOS no process has a tag.
type tag uint64

const (
	// A tag is nine digits that stand for the reaper, then nine that count its commands.
	tagsPerReaper = 1_000_000_000

	// sweepDelay lets one look at all processes serve many commands. It also lets
	// a cluster inside a task clean up after its own tasks, which have other tags.
	sweepDelay = 50 * time.Millisecond

	// killTagged ends the reaper's script. It looks again, as they may have forked.
	killTagged = `for _ in 1 2 3; do
	files=$(grep -ls "^Max file locks  *$1 " /proc/[0-9]*/limits)
	[ "$files" ] || break
	for file in $files; do
		file=${file#/proc/}
		[ "${file%/*}" -gt 1 ] && kill -s KILL "${file%/*}"
	done
done
exit 0`
)

// tags hands out tags, and signals the strays: tagged processes outside their command's group.
type tags struct {
	first   tag
	counter atomic.Uint64

	mu      sync.Mutex
	pending map[tag]straySignal
	sweep   *time.Timer // set while some are pending
}

type straySignal struct {
	group  int
	signal syscall.Signal
}

func newTags() *tags {
	return &tags{first: (100_000_000 + rand.N[tag](800_000_000)) * tagsPerReaper}
}

func (ts *tags) next() tag { return ts.first + tag(ts.counter.Add(1)%tagsPerReaper) }

// pattern matches all of the tags, for grep.
func (ts *tags) pattern() string {
	return strconv.FormatUint(uint64(ts.first/tagsPerReaper), 10) + `[0-9]\{9\}`
}

// adopt returns a statement that tags a shell. dash calls the limit -w, and bash -x.
func (t tag) adopt() string {
	number := strconv.FormatUint(uint64(t), 10)
	return "{ ulimit -S -w " + number + " || ulimit -S -x " + number + " || :; } 2>/dev/null; "
}

func (ts *tags) signalStrays(t tag, group int, signal syscall.Signal) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.pending == nil {
		ts.pending, ts.sweep = map[tag]straySignal{}, time.AfterFunc(sweepDelay, ts.signalPending)
	}
	if ts.pending[t].signal != syscall.SIGKILL {
		ts.pending[t] = straySignal{group, signal}
	}
}

func (ts *tags) signalPending() {
	ts.mu.Lock()
	pending := ts.pending
	ts.pending = nil
	ts.mu.Unlock()
	processes, err := tagged()
	for t, s := range pending {
		again := err != nil // short of file descriptors, perhaps
		for _, pid := range processes[t] {
			// A stray may have forked since the look. One that is killed already stays listed until it is waited for.
			again = (s.sendTo(pid, t) && s.signal == syscall.SIGKILL) || again
		}
		if again {
			ts.signalStrays(t, s.group, s.signal)
		}
	}
}

// sendTo reports whether it signalled a live process.
func (s straySignal) sendTo(pid int, t tag) bool {
	if group, _ := syscall.Getpgid(pid); pid <= 1 || group == s.group || !isLive(pid) {
		return false
	}
	// The handle stays with this process even if its id is used again, so the tag is read once more.
	p, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer p.Release() //nolint:errcheck // It fails only on Windows.
	return tagOf(pid) == t && p.Signal(s.signal) == nil
}

// stop leaves what is pending to the reaper.
func (ts *tags) stop() {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.pending != nil {
		ts.sweep.Stop()
	}
}
