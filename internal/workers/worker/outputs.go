package worker

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"example.com/mesos-scheduler/internal/sandbox"
	"example.com/mesos-scheduler/internal/workers/channel"
)

// inlineBudget is how many bytes of files and logs travel inside a result.
const inlineBudget = 128 << 10

// gather adds a task's logs and outputs to its result.
func gather(result *channel.Result, dir string, job *channel.Job) {
	budget := int64(inlineBudget)
	describe := func(entry sandbox.Entry) channel.File {
		f := channel.File{Path: entry.Path, Mode: entry.Mode, Size: entry.Size, LeftBecause: entry.LeftBecause}
		if !f.IsWhole() && f.Size <= budget {
			chunk := readChunk(dir, f.Path, 0)
			f.Content, f.Size, f.LeftBecause = chunk.Bytes, chunk.Size, chunk.Missing
			budget -= f.Size
		}
		return f
	}
	log := func(name string) channel.File {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			return describe(sandbox.Entry{Path: name, Size: info.Size()})
		}
		return channel.File{} // the task has removed it
	}
	result.Stdout, result.Stderr = log(channel.Stdout), log(channel.Stderr)

	var entries []sandbox.Entry
	if result.End == channel.Succeeded && len(job.Outputs) > 0 {
		var err error
		if entries, result.Unmatched, err = sandbox.Local(dir).Match(job.Outputs); err != nil {
			result.Unsaveable = err.Error()
		}
	}
	lacking := slices.ContainsFunc(job.Required, func(pattern string) bool { return slices.Contains(result.Unmatched, pattern) })
	if result.OfFailure = result.End != channel.Succeeded || lacking || result.Unsaveable != ""; result.OfFailure {
		entries = nil
		if len(job.KeepFailed) > 0 && result.End != channel.Killed {
			entries, _, _ = sandbox.Local(dir).Match(job.KeepFailed) // the task has failed with them or without
		}
	}
	for _, entry := range entries {
		result.Files = append(result.Files, describe(entry))
	}
}

func (s *sandboxRunner) read(r channel.Read) channel.Chunk {
	s.renewing.Lock()
	defer s.renewing.Unlock()
	chunk := readChunk(s.folderOf(r.Task), r.Path, r.Offset)
	chunk.Number = r.Number
	return chunk
}

func readChunk(dir, name string, offset int64) channel.Chunk {
	file, size, err := sandbox.Local(dir).Open(name)
	if err != nil {
		return channel.Chunk{Missing: reason(err)}
	}
	defer file.Close()
	chunk := channel.Chunk{Size: size}
	if offset >= 0 && offset < size {
		chunk.Bytes = make([]byte, min(size-offset, channel.ChunkSize))
		n, err := file.ReadAt(chunk.Bytes, offset)
		if chunk.Bytes = chunk.Bytes[:n]; err != nil && !errors.Is(err, io.EOF) {
			return channel.Chunk{Missing: reason(err)}
		}
	}
	return chunk
}
