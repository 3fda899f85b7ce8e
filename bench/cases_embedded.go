package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// embedded runs real commands, beside the tools that people use for that on one machine.
func (b *bench) embedded(ctx context.Context) ([]row, error) {
	tasks := b.size(2000)
	ours := func(cpus string) trial {
		return func(ctx context.Context, dir string) (sample, error) {
			return measure(b.ours.command(ctx, dir, "run", "--count", strconv.Itoa(tasks), "--cpus", cpus, "--logs", "failed", "--", "true"), nil)
		}
	}
	tool := func(name string, args ...string) trial {
		return func(ctx context.Context, dir string) (sample, error) {
			cmd := exec.CommandContext(ctx, name, args...)
			cmd.Stdin = strings.NewReader(strings.Repeat("x\n", tasks))
			cmd.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "PARALLEL_SHELL=/bin/sh"} // the shell that the others start
			return measure(cmd, nil)
		}
	}
	trials := []trial{ours("0.05"), ours("1"), tool("xargs", "-P2", "-n1", "sh", "-c", "true")}
	if _, err := exec.LookPath("parallel"); err == nil {
		trials = append(trials, tool("parallel", "-j2", "true"))
	}
	s, err := b.compare(ctx, trials...)
	if err != nil {
		return nil, err
	}
	small, whole, xargs := s[0].seconds, s[1].seconds, s[2].seconds
	rows := []row{
		{"Embedded: 2,000 real `true` commands of 0.05 CPUs", fmt.Sprintf("ours %.2f s, `xargs -P2` %.2f s", small, xargs),
			fmt.Sprintf("%.2f × xargs", small/xargs), "at most 3", small/xargs <= 3},
		{name: "The same with 1 CPU each", figures: fmt.Sprintf("ours %.2f s", whole), result: fmt.Sprintf("%.2f × xargs", whole/xargs)},
		{name: "The first beside GNU parallel", figures: "it is not installed"},
	}
	if len(s) > 3 {
		rows[2] = row{rows[2].name, fmt.Sprintf("`parallel -j2` %.2f s", s[3].seconds),
			fmt.Sprintf("%.2f × its time", small/s[3].seconds), "under 1", small < s[3].seconds}
	}
	return rows, nil
}

// file has the embedded cluster's fetcher in the measured process too.
func (b *bench) file(ctx context.Context) ([]row, error) {
	size, path := b.size(1<<30), filepath.Join(b.dir, "input")
	input, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	defer os.Remove(path)
	_, err = io.CopyN(input, rand.Reader, int64(size))
	if err := errors.Join(err, input.Close()); err != nil {
		return nil, err
	}
	s, err := b.compare(ctx, func(ctx context.Context, dir string) (sample, error) {
		whole := fmt.Sprintf("test $(wc -c < input) -eq %d", size)
		return measure(b.ours.command(ctx, dir, "run", "--count", "8", "--cpus", "0.1", "--file", path, "--", whole), nil)
	})
	if err != nil {
		return nil, err
	}
	return []row{{"File: 1 GiB to 8 tasks", fmt.Sprintf("%.1f s", s[0].seconds),
		fmt.Sprintf("%.0f MiB resident", s[0].resident), "under 100", s[0].resident > 0 && s[0].resident < 100}}, nil
}
