package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Both workflows hash each file, and then join the hashes.
const (
	ourWorkflow = `name: map
each_file: "texts/*.txt"
command: sha256sum < "$TASK_ITEM" > sum
outputs: [sum]
resources: {cpus: 1}
cache: true
---
name: reduce
files: [{job: map}]
command: cat map/*/sum | sort > total
outputs: [total]
cache: true
`
	snakefile = `names = glob_wildcards("texts/{name}.txt").name

rule reduce:
    input: expand("sums/{name}", name=names)
    output: "total"
    shell: "cat sums/* | sort > {output}"

rule map:
    input: "texts/{name}.txt"
    output: "sums/{name}"
    shell: "sha256sum < {input} > {output}"
`
)

// workflowTool runs its workflow in a folder, and leaves the joined hashes in result.
type workflowTool struct {
	file, workflow, result string
	command                func(ctx context.Context, dir string) *exec.Cmd
}

// mapReduce runs a workflow three times in one folder: cold, unchanged, and with one file changed.
func (b *bench) mapReduce(ctx context.Context) ([]row, error) {
	tools := []workflowTool{{"job.yaml", ourWorkflow, "results/reduce/0/total", func(ctx context.Context, dir string) *exec.Cmd {
		return b.ours.command(ctx, dir, "run", "--logs", "failed", "job.yaml")
	}}}
	if _, err := exec.LookPath("snakemake"); err == nil {
		tools = append(tools, workflowTool{"Snakefile", snakefile, "total", func(ctx context.Context, dir string) *exec.Cmd {
			cmd := exec.CommandContext(ctx, "snakemake", "--cores", "2", "--quiet")
			cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
			return cmd
		}})
	}
	stages := []string{"Map and reduce over 1,000 files: cold", "The same, unchanged", "The same, with one file changed"}
	var seconds [2][3][]float64
	for range b.repeats {
		for i, tool := range tools {
			_, err := b.try(ctx, func(ctx context.Context, dir string) (sample, error) {
				runs, err := tool.runThrice(ctx, dir, max(2, b.size(1000)))
				for stage, s := range runs {
					b.progress.Printf("contender %d, run %d: %.2f s, %.2f s of CPU", i+1, stage+1, s.seconds, s.cpuSeconds)
					seconds[i][stage] = append(seconds[i][stage], s.seconds)
				}
				return sample{}, err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	var rows []row
	for stage, name := range stages {
		ours := median(seconds[0][stage])
		if len(tools) == 1 {
			rows = append(rows, row{name: name, figures: fmt.Sprintf("ours %.2f s; Snakemake is not installed", ours)})
			continue
		}
		theirs := median(seconds[1][stage])
		rows = append(rows, row{name, fmt.Sprintf("ours %.2f s, Snakemake %.2f s", ours, theirs),
			fmt.Sprintf("%.2f × its time", ours/theirs), "under 1", ours < theirs})
	}
	return rows, nil
}

func (t workflowTool) runThrice(ctx context.Context, dir string, files int) (runs []sample, _ error) {
	if err := os.Mkdir(filepath.Join(dir, "texts"), 0o777); err != nil {
		return nil, err
	}
	text := func(n int) string { return strings.Repeat(fmt.Sprintf("line of text %06d\n", n), 500) }
	cold := map[string]string{t.file: t.workflow}
	for n := range files {
		cold[fmt.Sprintf("texts/%d.txt", n)] = text(n)
	}
	first := text(0)
	for _, edits := range []map[string]string{cold, nil, {"texts/0.txt": text(files)}} {
		for name, content := range edits {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
				return nil, err
			}
			if name == "texts/0.txt" {
				first = content
			}
		}
		s, err := measure(t.command(ctx, dir), nil)
		if err != nil {
			return nil, err
		}
		total, err := os.ReadFile(filepath.Join(dir, t.result))
		if err != nil {
			return nil, err
		}
		if strings.Count(string(total), "\n") != files || !strings.Contains(string(total), fmt.Sprintf("%x", sha256.Sum256([]byte(first)))) {
			return nil, fmt.Errorf("run %d of %s does not have the hashes of the %d files", len(runs)+1, t.file, files)
		}
		runs = append(runs, s)
	}
	return runs, nil
}
