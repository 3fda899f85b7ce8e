package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// withWorkers overrides the plain tasks that commands have in all other cases.
func withWorkers(cmd *exec.Cmd, mode string) *exec.Cmd {
	cmd.Env = append(cmd.Env, "SCHEDULER_WORKERS="+mode)
	return cmd
}

// besideXargs runs a line for each item, which must leave the file "out" in a folder of that item's own.
func (b *bench) besideXargs(ctx context.Context, items []string, line string, runArgs ...string) (ours, xargs float64, err error) {
	counted := func(cmd *exec.Cmd, pattern string) (sample, error) {
		s, err := measure(cmd, nil)
		if made, _ := filepath.Glob(filepath.Join(cmd.Dir, pattern)); err == nil && len(made) != len(items) {
			err = fmt.Errorf("%s made %d outputs, not %d", cmd, len(made), len(items))
		}
		return s, err
	}
	s, err := b.compare(ctx, func(ctx context.Context, dir string) (sample, error) {
		return counted(withWorkers(b.ours.command(ctx, dir, append([]string{"run", "--output", "out"}, runArgs...)...), "auto"), "results/*/*/out")
	}, func(ctx context.Context, dir string) (sample, error) {
		cmd := exec.CommandContext(ctx, "xargs", "-P2", "-n1", "sh", "-c", `mkdir $0; `+line+` > $0/out`)
		cmd.Dir, cmd.Env, cmd.Stdin = dir, []string{"PATH=" + os.Getenv("PATH")}, strings.NewReader(strings.Join(items, "\n"))
		return counted(cmd, "*/out")
	})
	if err != nil {
		return 0, 0, err
	}
	return s[0].seconds, s[1].seconds, nil
}

func numbers(count int) (items []string) {
	for i := range count {
		items = append(items, strconv.Itoa(i))
	}
	return items
}

func (b *bench) echo(ctx context.Context) ([]row, error) {
	tasks := b.size(4000)
	ours, xargs, err := b.besideXargs(ctx, numbers(tasks), "echo $0", "--count", strconv.Itoa(tasks), "--", "echo $TASK_INDEX > out")
	return []row{{"Echo: 4,000 `echo` with an output each, embedded", fmt.Sprintf("ours %.2f s, `xargs -P2` %.2f s", ours, xargs),
		fmt.Sprintf("%.2f × xargs", ours/xargs), "at most 1.1", ours/xargs <= 1.1}}, err
}

func (b *bench) checksums(ctx context.Context) ([]row, error) {
	dir, items := filepath.Join(b.dir, "files"), numbers(b.size(400))
	err := os.Mkdir(dir, 0o755)
	defer os.RemoveAll(dir)
	content := make([]byte, 250_000)
	for _, name := range items {
		_, _ = rand.Read(content) // it never fails
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	if err != nil {
		return nil, err
	}
	ours, xargs, err := b.besideXargs(ctx, items, "sha256sum "+dir+"/$0", "--each-file", dir+"/*", "--", `sha256sum "$TASK_ITEM" > out`)
	return []row{{"Checksums: 400 files of 250 KB, `sha256sum` and an output each, embedded", fmt.Sprintf("ours %.2f s, `xargs -P2` %.2f s", ours, xargs),
		fmt.Sprintf("%.2f × xargs", ours/xargs), "at most 2", ours/xargs <= 2}}, err
}

// onMesos needs a master that is running already.
func (b *bench) onMesos(ctx context.Context) ([]row, error) {
	const name = "Mesos: 2,000 `true` on Apache Mesos"
	if b.master == "" {
		return []row{{name: name, figures: "it needs -master"}}, nil
	}
	mode := func(mode string) trial {
		return func(ctx context.Context, dir string) (sample, error) {
			return measure(withWorkers(b.ours.run(ctx, dir, b.master, strconv.Itoa(b.size(2000))), mode), nil)
		}
	}
	s, err := b.compare(ctx, mode("auto"), mode("never"))
	if err != nil {
		return nil, err
	}
	ratio := s[1].seconds / s[0].seconds
	return []row{{name, fmt.Sprintf("`auto` %.2f s, `never` %.2f s", s[0].seconds, s[1].seconds),
		fmt.Sprintf("%.1f × the speed of `never`", ratio), "at least 20", ratio >= 20}}, nil
}

// simulatedWorkers has the workers in the master's process, on real channels.
func (b *bench) simulatedWorkers(ctx context.Context) ([]row, error) {
	l, burst := load{tasks: b.size(200_000), agents: b.size(250), cpus: 8}, b.burstLoad()
	s, err := b.compare(ctx, func(ctx context.Context, dir string) (s sample, err error) {
		master, err := startCluster(b.dir, l.clusterFlags()...)
		if err != nil {
			return s, err
		}
		defer func() { err = errors.Join(err, master.stop()) }()
		return measure(withWorkers(b.ours.run(ctx, dir, master.address, strconv.Itoa(l.tasks)), "always"), master)
	}, b.simulated(b.ours.run, burst))
	if err != nil {
		return nil, err
	}
	rate, plainRate := float64(l.tasks)/s[0].seconds, float64(burst.tasks)/s[1].seconds
	return []row{{"Workers: 200,000 instant tasks on 2,000 simulated workers",
		fmt.Sprintf("%.2f s with %.0f workers at once, %.0f tasks a second; `burst` %.0f", s[0].seconds, s[0].mostRunning, rate, plainRate),
		fmt.Sprintf("%.1f × `burst`, in %.0f MiB", rate/plainRate, s[0].anonymous), "at least 4, in under 512", rate >= 4*plainRate && s[0].anonymous < 512}}, nil
}
