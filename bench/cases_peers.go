package main

import (
	"context"
	"fmt"
	"slices"
)

const peerTests = "./internal/peers/peertest"

func (b *bench) takeover(ctx context.Context) ([]row, error) {
	s, err := b.goBenchmark(ctx, b.ours.source, peerTests, "BenchmarkTakeover", 20, 1, "median-s", "worst-s")
	if err != nil {
		return nil, err
	}
	return []row{{"Takeover: from the leader's `kill -9` to a ready successor, a million ended tasks stored", fmt.Sprintf("%.1f s", s[0][0]),
		fmt.Sprintf("the worst of 20: %.1f s", s[1][0]), "at most 5 s", s[1][0] <= 5}}, nil
}

func (b *bench) burstOnPeers(ctx context.Context) ([]row, error) {
	s, err := b.goBenchmark(ctx, b.ours.source, peerTests, "BenchmarkBurst", 1, b.repeats, "single-s", "peers-s")
	if err != nil {
		return nil, err
	}
	single, three := median(s[0]), median(s[1])
	return []row{{"Peers: the burst on three of them", fmt.Sprintf("%.2f s; one server %.2f s", three, single),
		fmt.Sprintf("%.2f × one server", three/single), "at most 2", three/single <= 2}}, nil
}

func (b *bench) backup(ctx context.Context) ([]row, error) {
	v, err := b.goBenchmark(ctx, b.ours.source, peerTests, "BenchmarkBackup", 1, 1, "backup-s", "restore-s", "server-MiB", "backup-MiB", "restore-MiB")
	if err != nil {
		return nil, err
	}
	most := slices.Max(slices.Concat(v[2:]...))
	return []row{{"Backup and restore of 10 GiB", fmt.Sprintf("%.0f s and %.0f s; server %.0f MiB, `backup` %.0f MiB, `restore` %.0f MiB", v[0][0], v[1][0], v[2][0], v[3][0], v[4][0]),
		fmt.Sprintf("%.0f MiB resident", most), "under 200", most < 200}}, nil
}
