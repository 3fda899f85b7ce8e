package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// goBenchmark runs a benchmark of the main module, which can reach its inside.
// It returns the values of each unit, from all repeats and sub-benchmarks.
func (b *bench) goBenchmark(ctx context.Context, source, pkg, name string, iterations, repeats int, units ...string) ([][]float64, error) {
	output, err := goCommand(ctx, source, "test", pkg, "-run", "^$", "-bench", "^"+name+"$", "-benchtime", fmt.Sprintf("%dx", b.size(iterations)),
		"-count", strconv.Itoa(repeats), fmt.Sprintf("-short=%t", b.shrink > 1))
	if err != nil {
		return nil, err
	}
	b.progress.Print(output)
	values, words := make([][]float64, len(units)), strings.Fields(output)
	for i, unit := range units {
		for j := 1; j < len(words); j++ {
			if value, err := strconv.ParseFloat(words[j-1], 64); err == nil && words[j] == unit {
				values[i] = append(values[i], value)
			}
		}
		if len(values[i]) == 0 {
			return nil, fmt.Errorf("%s reported no %s:\n%s", name, unit, output)
		}
	}
	return values, nil
}

// roundTimes returns the milliseconds of an offer round with many jobs, and with few.
func (b *bench) roundTimes(ctx context.Context, source string, repeats int) ([][]float64, error) {
	return b.goBenchmark(ctx, source, "./internal/core/benchmark", "BenchmarkOfferRound", 10, repeats, "many-jobs-ms", "few-jobs-ms")
}

func (b *bench) round(ctx context.Context) ([]row, error) {
	ms, err := b.roundTimes(ctx, b.ours.source, b.repeats)
	if err != nil {
		return nil, err
	}
	many, few := median(ms[0]), median(ms[1])
	return []row{{"Offer round: 10,000 waiting jobs of 50 shapes, 1,000 agents", fmt.Sprintf("%.0f ms; with 100 jobs %.0f ms", many, few),
		fmt.Sprintf("%.2f × that of 100 jobs", many/few), "at most 3", many/few <= 3}}, nil
}

func (b *bench) restart(ctx context.Context) ([]row, error) {
	ms, err := b.goBenchmark(ctx, b.ours.source, "./scheduler", "BenchmarkRestart", 20, b.repeats, "million-ms", "thousand-ms")
	if err != nil {
		return nil, err
	}
	million, thousand := median(ms[0]), median(ms[1])
	return []row{{"Restart: a million ended tasks stored", fmt.Sprintf("ready in %.1f ms; with a thousand %.1f ms", million, thousand),
		fmt.Sprintf("%.2f × that of a thousand", million/thousand), "at most 3", million/thousand <= 3}}, nil
}

// placement runs in virtual time, so a repeat would give the same. Its medians are over seeds.
func (b *bench) placement(ctx context.Context) ([]row, error) {
	v, err := b.goBenchmark(ctx, b.ours.source, "./internal/core/benchmark", "BenchmarkPlacement", 1, 1,
		"makespan-s", "cpu-%", "first-fit-s", "first-fit-cpu-%", "bound-s", "over-bound-%")
	if err != nil {
		return nil, err
	}
	worst := slices.Max(v[5])
	return []row{{"Placement: small, large and GPU tasks on 50 agents",
		fmt.Sprintf("ours %.0f s using %.1f%% of the CPUs, first-fit %.0f s using %.1f%%, bound %.0f s", median(v[0]), median(v[1]), median(v[2]), median(v[3]), median(v[4])),
		fmt.Sprintf("%.1f%% over the bound; the worst of %d seeds %.1f%%", median(v[5]), len(v[5]), worst), "at most 5%", worst <= 5}}, nil
}
