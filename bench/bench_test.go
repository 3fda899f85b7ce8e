package main

import (
	"log"
	"regexp"
	"strings"
	"testing"
)

// Each case checks for itself that its tasks ran. Nothing here depends on speed.
func TestEveryCaseRunsWhenShrunk(t *testing.T) {
	b := &bench{repeats: 1, shrink: 500, progress: log.New(t.Output(), "", 0)}
	var table strings.Builder
	if err := b.run(t.Context(), nil, &table); err != nil {
		t.Fatal(err)
	}
	const header = 2
	if rows := strings.Count(table.String(), "\n") - header; rows < len(cases()) || strings.Contains(table.String(), "NaN") || strings.Contains(table.String(), "Inf") {
		t.Errorf("want figures for each of %d cases:\n%s", len(cases()), &table)
	}
}

func TestAgainstACommitGivesRatios(t *testing.T) {
	b := &bench{repeats: 1, shrink: 500, against: "HEAD", progress: log.New(t.Output(), "", 0)}
	var table strings.Builder
	if err := b.run(t.Context(), []string{"burst", "round"}, &table); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"burst: time", "burst: CPU time", "round: time"} {
		if !regexp.MustCompile(name + ` \| ours .* \| \d+\.\d\d × the other`).MatchString(table.String()) {
			t.Errorf("no ratio for %q:\n%s", name, &table)
		}
	}
}

func TestMedian(t *testing.T) {
	if odd, even := median([]float64{9, 1, 2}), median([]float64{9, 1, 2, 4}); odd != 2 || even != 3 {
		t.Errorf("got %v and %v, want 2 and 3", odd, even)
	}
}
