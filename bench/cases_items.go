package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const textBytes = 250_000

// items gives each task a file of its own, beside xargs, which moves no file.
func (b *bench) items(ctx context.Context) ([]row, error) {
	few, many := b.size(400), b.size(4000)
	var trials []trial
	for _, files := range []int{few, many} {
		texts := filepath.Join(b.dir, fmt.Sprint("texts", files))
		defer os.RemoveAll(texts)
		names, err := writeTexts(texts, files)
		if err != nil {
			return nil, err
		}
		trials = append(trials, b.sumEachFile(texts, files), sumWithXargs(names))
	}
	s, err := b.compare(ctx, trials...)
	if err != nil {
		return nil, err
	}
	figures := func(ours, xargs sample) string {
		return fmt.Sprintf("ours %.2f s (%.2f s of CPU), `xargs -P2` %.2f s (%.2f s of CPU)", ours.seconds, ours.cpuSeconds, xargs.seconds, xargs.cpuSeconds)
	}
	ratio := s[0].seconds / s[1].seconds
	growth := (s[2].seconds / float64(many)) / (s[0].seconds / float64(few))
	bytesGrowth := (s[2].written / float64(many)) / (s[0].written / float64(few))
	return []row{
		{"Items: 400 files of 250 KB, `sha256sum` and one output each", figures(s[0], s[1]), fmt.Sprintf("%.2f × xargs", ratio), "at most 3", ratio <= 3},
		{"The same with 4,000 files", figures(s[2], s[3]), fmt.Sprintf("%.2f × the time per task", growth), "at most 1.2", growth <= 1.2},
		{"Bytes written to files and sockets", fmt.Sprintf("%.0f MiB, and %.0f MiB", s[0].written, s[2].written),
			fmt.Sprintf("%.2f × the bytes per task", bytesGrowth), "at most 1.2", bytesGrowth <= 1.2},
	}, nil
}

func writeTexts(dir string, files int) (names []string, err error) {
	err = os.Mkdir(dir, 0o755)
	content := make([]byte, textBytes)
	for i := 0; i < files && err == nil; i++ {
		names = append(names, filepath.Join(dir, fmt.Sprintf("%04d.txt", i)))
		rand.Read(content)
		err = os.WriteFile(names[i], content, 0o644)
	}
	syscall.Sync() // or the first contender that syncs would pay for these
	return names, err
}

func (b *bench) sumEachFile(texts string, files int) trial {
	return func(ctx context.Context, dir string) (sample, error) {
		s, err := measure(b.ours.command(ctx, dir, "run", "--each-file", texts+"/*.txt", "--output", "sum", "--logs", "failed", "--", `sha256sum "$TASK_ITEM" > sum`), nil)
		return s, errors.Join(err, expectFiles(dir+"/results/job/*/sum", files))
	}
}

func sumWithXargs(names []string) trial {
	return func(ctx context.Context, dir string) (sample, error) {
		cmd := exec.CommandContext(ctx, "xargs", "-P2", "-n1", "sh", "-c", `sha256sum "$0" > "${0##*/}.sum"`)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(strings.Join(names, "\n"))
		s, err := measure(cmd, nil)
		return s, errors.Join(err, expectFiles(dir+"/*.sum", len(names)))
	}
}

func expectFiles(pattern string, want int) error {
	if found, _ := filepath.Glob(pattern); len(found) != want {
		return fmt.Errorf("%s matches %d files, not %d", pattern, len(found), want)
	}
	return nil
}
