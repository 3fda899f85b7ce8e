package results

// This file keeps small outputs in the store, where one commit makes many durable.
// As files, each would cost a short task more than its own process does.

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/internal/sandbox"
)

const (
	// smallFile is the most bytes of an output or a log that the store takes.
	smallFile = 1 << 10
	fewFiles  = 16
)

func areFewAndSmall(entries []sandbox.Entry) bool {
	for _, entry := range entries {
		if entry.LeftBecause == "" && !entry.Mode.IsDir() && entry.Size > smallFile {
			return false
		}
	}
	return len(entries) <= fewFiles
}

func (k *Keeper) readSmall(ctx context.Context, from Download, entries []sandbox.Entry, into *record.Manifest) error {
	room, err := k.claimRoom(entries)
	if err != nil {
		return err
	}
	defer room.Release()
	into.Small = map[string][]byte{}
	for _, entry := range entries {
		output := record.Output{Path: entry.Path, Folder: entry.Mode.IsDir(), LeftBecause: entry.LeftBecause}
		if output.IsFile() {
			content, err := readAll(ctx, from, entry)
			if err != nil {
				return err
			}
			sum := sha256.Sum256(content)
			output = fileOutput(entry)
			output.Size, output.SHA256 = int64(len(content)), hex.EncodeToString(sum[:])
			into.Small[output.SHA256] = content
		}
		into.Outputs = append(into.Outputs, output)
	}
	return nil
}

func readAll(ctx context.Context, from Download, entry sandbox.Entry) (content []byte, err error) {
	err = from(ctx, entry, func(body io.Reader) (err error) {
		content, err = io.ReadAll(body)
		return err
	})
	return content, err
}

// OpenCollected is OpenOutput for a manifest that may not have been committed yet.
func (k *Keeper) OpenCollected(manifest *record.Manifest, output record.Output) (io.ReadCloser, error) {
	if content, small := manifest.Small[output.SHA256]; small {
		return io.NopCloser(bytes.NewReader(content)), nil
	}
	return k.OpenOutput(output)
}

func (k *Keeper) openSmall(sha string) (*os.File, error) {
	content, found, err := k.config.Store.Small(sha)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, fs.ErrNotExist
	}
	return k.bytes.Scratch(content)
}
