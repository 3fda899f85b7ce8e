package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// build is one version of the scheduler.
type build struct {
	binary string
	// source is its module's folder. It is empty if only the binary was given.
	source string
}

// otherBuild takes a binary as it is, or else builds a commit of this repository under dir.
func otherBuild(ctx context.Context, binaryOrCommit, dir string) (*build, error) {
	if info, err := os.Stat(binaryOrCommit); err == nil && info.Mode().IsRegular() {
		binary, err := filepath.Abs(binaryOrCommit)
		return &build{binary: binary}, err
	}
	other := &build{binary: filepath.Join(dir, "other-scheduler"), source: filepath.Join(dir, "other")}
	if err := os.Mkdir(other.source, 0o700); err != nil {
		return nil, err
	}
	archive := other.source + ".tar"
	for _, cmd := range []*exec.Cmd{
		exec.CommandContext(ctx, "git", "-C", "..", "archive", "--output", archive, "--end-of-options", binaryOrCommit),
		exec.CommandContext(ctx, "tar", "-xf", archive, "-C", other.source),
	} {
		if output, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("-against takes a binary or a commit: %s: %w\n%s", cmd, err, output)
		}
	}
	return other, buildScheduler(ctx, other.source, other.binary)
}

// versus runs a load with our build and the other one in turn. Both get our simulated master.
func versus(loadOf func(*bench) load) measurement {
	return func(b *bench, ctx context.Context) ([]row, error) {
		l := loadOf(b)
		s, err := b.compare(ctx, b.simulated(b.ours.run, l), b.simulated(b.other.run, l))
		if err != nil {
			return nil, err
		}
		return []row{
			ratioRow("time", "s", s[0].seconds, s[1].seconds),
			ratioRow("CPU time", "s", s[0].cpuSeconds, s[1].cpuSeconds),
			ratioRow("anonymous memory", "MiB", s[0].anonymous, s[1].anonymous),
		}, nil
	}
}

func (b *bench) roundVersus(ctx context.Context) ([]row, error) {
	if b.other.source == "" {
		return []row{{name: "time", figures: "it needs the source, so give -against a commit"}}, nil
	}
	var times [2][]float64
	for range b.repeats {
		for i, source := range []string{b.ours.source, b.other.source} {
			ms, err := b.roundTimes(ctx, source, 1)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], ms[0]...)
		}
	}
	return []row{ratioRow("time", "ms", median(times[0]), median(times[1]))}, nil
}

func ratioRow(name, unit string, ours, other float64) row {
	r := row{name: name, figures: fmt.Sprintf("ours %.2f %s, the other %.2f %[2]s", ours, unit, other)}
	if other > 0 { // a very short run ends before its memory is sampled
		r.result = fmt.Sprintf("%.2f × the other", ours/other)
	}
	return r
}
