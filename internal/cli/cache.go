package cli

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"example.com/mesos-scheduler/internal/cache"
	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/internal/store"
	"example.com/mesos-scheduler/job"
)

type cacheCmd struct {
	Status cacheStatusCmd `cmd:"" default:"withargs" help:"Show where the cache is, and how much it holds."`
	Prune  cachePruneCmd  `cmd:"" help:"Empty the cache, or remove what was used least recently."`
}

// cacheSizeFlag is the limit of the cache that a command adds to.
type cacheSizeFlag struct {
	CacheSize string `env:"SCHEDULER_CACHE_SIZE" placeholder:"SIZE" help:"The most that the cache of results holds (default: 10GiB)."`
}

func (f cacheSizeFlag) cacheBytes() (int64, error) {
	mib, err := sizeFlag("--cache-size", f.CacheSize)
	if err != nil {
		return 0, usageError{err}
	}
	return cmp.Or(bytesOf(mib), cache.DefaultLimit), nil
}

func bytesOf(mib float64) int64 { return int64(min(math.Ceil(mib*(1<<20)), 1<<62)) }

// cacheChoice has no variable, since SCHEDULER_STATE may be set for a run, whose cache is not in its state.
type cacheChoice struct {
	State string `placeholder:"DIR" help:"Tend the cache of the server with this state, in place of that of run."`
}

func (c cacheChoice) folder() (cache.Folder, error) {
	if c.State == "" {
		return runCacheFolder()
	}
	if !store.Exists(c.State) {
		return "", usagef("%s is not a state directory", c.State)
	}
	return cache.Folder(filepath.Join(c.State, cache.InState)), nil
}

// runCacheFolder returns the cache that all of a user's runs share.
func runCacheFolder() (cache.Folder, error) {
	dir, err := inCacheHome("results")
	return cache.Folder(dir), err
}

func inCacheHome(name string) (string, error) {
	home, err := os.UserHomeDir()
	base := os.Getenv("XDG_CACHE_HOME")
	if base == "" && err != nil {
		return "", usagef("there is nowhere to keep the cache; set XDG_CACHE_HOME: %w", err)
	}
	return filepath.Abs(filepath.Join(cmp.Or(base, filepath.Join(home, ".cache")), "mesos-scheduler", name))
}

type cacheStatusCmd struct {
	JSON          bool `name:"json" help:"Print JSON."`
	cacheChoice   `embed:""`
	cacheSizeFlag `embed:""`
}

func (c *cacheStatusCmd) Run() error {
	folder, err := c.folder()
	if err != nil {
		return err
	}
	limit, err := c.cacheBytes()
	if err != nil {
		return err
	}
	usage, err := folder.Usage()
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(struct {
			Folder cache.Folder `json:"folder"`
			cache.Usage
		}{folder, usage})
	}
	fmt.Printf("%s: %s", plain.Line(string(folder)), describeUsage(usage))
	if c.State == "" { // only a server knows its own limit
		fmt.Printf(" of at most %s", humanize.IBytes(uint64(limit)))
	}
	if usage.Entries > 0 {
		fmt.Printf("; the oldest was last used %s", humanize.Time(usage.Oldest))
	}
	fmt.Println()
	return nil
}

func describeUsage(usage cache.Usage) string {
	return fmt.Sprintf("the results of %s, %s", count(usage.Entries, "task"), humanize.IBytes(uint64(usage.Bytes)))
}

type cachePruneCmd struct {
	Keep        string       `placeholder:"SIZE" help:"Keep this much of what was used last."`
	OlderThan   job.Duration `placeholder:"TIME" help:"Remove only what has not been used for this long, such as 30d."`
	cacheChoice `embed:""`
}

func (*cachePruneCmd) Help() string {
	return `Without --keep or --older-than it removes everything. It is safe while jobs run: a task whose entry is gone runs again.`
}

func (c *cachePruneCmd) Run() error {
	folder, err := c.folder()
	if err != nil {
		return err
	}
	mib, err := sizeFlag("--keep", c.Keep)
	if err != nil {
		return usageError{err}
	}
	keep, usedBefore := bytesOf(mib), time.Time{}
	if c.OlderThan > 0 {
		keep, usedBefore = cmp.Or(keep, math.MaxInt64), time.Now().Add(-time.Duration(c.OlderThan))
	}
	removed, left, err := folder.Prune(keep, usedBefore)
	fmt.Printf("removed %s; left %s\n", describeUsage(removed), describeUsage(left))
	return err
}
