package blobs

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The folders of a place.
const (
	inputsFolder  = "artifacts"
	outputsFolder = "artifacts/outputs"
	// LogsFolder has the ends of logs, as <job id>/<stream>/<index>.<attempt>.
	LogsFolder = "jobs"
)

const (
	// copiesFolder, in the state directory, has the local copies of what is in a bucket.
	copiesFolder = "bucket-copies"
	// probeName is written to learn whether a bucket works again.
	probeName  = "probe"
	probeEvery = 5 * time.Second
)

var nameSyntax = regexp.MustCompile(`^(artifacts/(outputs/)?[0-9a-f]{64}|jobs/[0-9]+/std(out|err)/[0-9]+\.[0-9]+)$`)

// IsName reports whether a place may have a file of this name.
func IsName(name string) bool { return nameSyntax.MatchString(name) }

// Config says where a Place is.
type Config struct {
	// Location is a folder or s3://BUCKET/PREFIX. The default is StateDir.
	Location string
	StateDir string
	// MayRemove, if set, is asked right before each removal. A process that shares
	// the place with others must say yes only while its records are the latest.
	MayRemove func() bool

	// Patience is how long a bucket may move no byte. The default is 20 seconds.
	Patience time.Duration
	// CopiesLimit is the size to which each shelf trims its local copies of a bucket. The default is 1 GiB.
	CopiesLimit int64
}

// Place is where a state keeps all that is not in its database: the state
// directory itself, a shared folder, or a bucket. Any number of processes may
// open one and read it. Only the one that runs the scheduler adds and removes.
type Place struct {
	Files
	Inputs, Outputs *Shelf

	config Config
	// named is set if the configuration had a Location, even that of the state directory.
	named bool
	// bucket is nil for a folder.
	bucket *bucket
	// keepers counts the calls of KeepAll that have not been released.
	keepers atomic.Int64

	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
}

// OpenPlace needs no database, sends no request, and removes nothing.
func OpenPlace(config Config) (_ *Place, err error) {
	config.Patience, config.CopiesLimit = cmp.Or(config.Patience, 20*time.Second), cmp.Or(config.CopiesLimit, 1<<30)
	p := &Place{config: config, named: config.Location != ""}
	if err := p.open(); err != nil {
		return nil, fmt.Errorf("cannot keep inputs and outputs in %s: %w", cmp.Or(config.Location, config.StateDir), err)
	}
	p.ctx, p.stop = context.WithCancel(context.Background())
	if p.bucket != nil {
		p.background.Go(p.probe)
	}
	return p, nil
}

func (p *Place) open() (err error) {
	c := &p.config
	if c.StateDir, err = filepath.Abs(c.StateDir); err != nil {
		return err
	}
	var local folder
	switch scheme, rest, isURL := strings.Cut(c.Location, "://"); {
	case isURL && strings.EqualFold(scheme, "s3"):
		c.Location = bucketScheme + path.Clean(rest)
		p.bucket, err = openBucket(c.Location, c.Patience)
		p.Files, local = p.bucket, folder(filepath.Join(c.StateDir, copiesFolder))
	case isURL:
		err = fmt.Errorf("%s:// is not supported; name a folder or s3://BUCKET/PREFIX", scheme)
	default:
		c.Location, err = filepath.Abs(cmp.Or(c.Location, c.StateDir))
		local = folder(c.Location)
		if p.Files = local; sameFolder(c.Location, c.StateDir) {
			c.Location = ""
		}
	}
	if err == nil {
		p.Inputs, err = p.openShelf(local, inputsFolder)
	}
	if err == nil {
		p.Outputs, err = p.openShelf(local, outputsFolder)
	}
	return err
}

func (p *Place) openShelf(local folder, name string) (*Shelf, error) {
	shelf, err := Open(local.path(name))
	if err != nil {
		return nil, err
	}
	if shelf.place = p; p.bucket != nil {
		shelf.remote = &remote{shelf: shelf, folder: name, seen: map[string]time.Time{}}
	}
	return shelf, nil
}

// Location returns the folder or the bucket, or "" for the state directory.
func (p *Place) Location() string { return p.config.Location }

func (p *Place) String() string { return cmp.Or(p.config.Location, p.config.StateDir) }

// Abort ends all requests to a bucket, and fails those that follow.
func (p *Place) Abort() { p.stop() }

// Close is Abort, and waits for what runs in the background.
func (p *Place) Close() error {
	p.stop()
	p.background.Wait()
	if p.bucket != nil {
		p.bucket.transport.CloseIdleConnections()
	}
	return nil
}

// KeepAll stops all removals until release is called. A later sweep makes up for them.
func (p *Place) KeepAll() (release func()) {
	p.keepers.Add(1)
	return sync.OnceFunc(func() { p.keepers.Add(-1) })
}

// MayRemove must be asked before each removal that does not go through a shelf.
func (p *Place) MayRemove() bool {
	return p.keepers.Load() == 0 && (p.config.MayRemove == nil || p.config.MayRemove())
}

// Tidy runs removals. It waits for those in a folder, so that their room is free
// when it returns, but not for those in a bucket, which may be slow.
func (p *Place) Tidy(remove func(context.Context)) {
	if p.bucket == nil {
		remove(p.ctx)
	} else if p.ctx.Err() == nil {
		p.background.Go(func() { remove(p.ctx) })
	}
}

// Trouble returns the last failure of a bucket, unless a write has succeeded since.
func (p *Place) Trouble() error {
	if p.bucket != nil {
		if err := p.bucket.trouble.Load(); err != nil {
			return *err
		}
	}
	return nil
}

// probe ends a trouble that is over, even if nothing else is written.
func (p *Place) probe() {
	for ticks := time.Tick(probeEvery); ; {
		select {
		case <-ticks:
			if p.Trouble() != nil {
				_ = p.Put(p.ctx, probeName, strings.NewReader("\n"), 1) // Trouble has the result
			}
		case <-p.ctx.Done():
			return
		}
	}
}

// Names yields the name of each input, output and kept log. An error ends it.
func (p *Place) Names(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		_ = p.walk(ctx, inputsFolder, yield) && p.walk(ctx, LogsFolder, yield)
	}
}

var folderSyntax = regexp.MustCompile(`^(artifacts/outputs|jobs/[0-9]+(/std(out|err))?)$`)

func (p *Place) walk(ctx context.Context, folder string, yield func(string, error) bool) bool {
	for last, err := range p.List(ctx, folder) {
		switch name := path.Join(folder, last); {
		case err != nil:
			yield("", err)
			return false
		case IsName(name) && !yield(name, nil), folderSyntax.MatchString(name) && !p.walk(ctx, name, yield):
			return false
		}
	}
	return true
}
