package cache

// This file finds out whether a task may read its index, its job's name or the time of its
// firing. They are in its key only then, so that one new item does not rerun all after it.

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"example.com/mesos-scheduler/internal/inputs"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

const (
	// scriptSize is how much of a file is searched, unless it is a program that all tasks get.
	scriptSize = 1 << 20
	// maxSearched is how many inputs have what they mention in memory.
	maxSearched = 4096

	indexVariable = "TASK_INDEX"
	nameVariable  = "JOB_NAME"
)

// mentions is a set of variables.
type mentions uint8

const (
	mentionsIndex mentions = 1 << iota
	mentionsName
	mentionsTime
)

func mentionsIn(text []byte) (found mentions) {
	if bytes.Contains(text, []byte(indexVariable)) {
		found |= mentionsIndex
	}
	if bytes.Contains(text, []byte(nameVariable)) {
		found |= mentionsName
	}
	if bytes.Contains(text, []byte(inputs.TimeVariable)) {
		found |= mentionsTime
	}
	return found
}

func (k *Keys) mentionsOf(spec *job.Spec, own inputs.Task) (mentions, error) {
	texts := slices.Concat([]string{spec.Command.Shell, own.Item}, spec.Command.Argv, spec.Args)
	for _, env := range []map[string]string{spec.Env, spec.EnvAlias, own.Env} {
		for _, value := range env {
			texts = append(texts, value)
		}
	}
	all := mentionsIn([]byte(strings.Join(texts, "\n")))
	for _, file := range spec.Files {
		found, err := k.searchOnce(file, func() (mentions, error) { return k.searchInput(file, math.MaxInt64) })
		if all |= found; err != nil {
			return 0, err
		}
	}
	for _, file := range own.Files {
		found, err := k.searchInput(file, scriptSize)
		if all |= found; err != nil {
			return 0, err
		}
	}
	return all, nil
}

func (k *Keys) mentionsOfOutputs(handover inputs.Handover) (all mentions, _ error) {
	for _, file := range handover.Files {
		found, err := k.searchOutput(file)
		if all |= found; err != nil {
			return 0, err
		}
	}
	for _, archive := range handover.Archives {
		found, err := k.searchOnce(job.File{SHA256: archive.Digest}, func() (inArchive mentions, _ error) {
			err := k.Finder.EachFile(archive, func(file record.Output) error {
				found, err := k.searchOutput(file)
				inArchive |= found
				return err
			})
			return inArchive, err
		})
		if all |= found; err != nil {
			return 0, err
		}
	}
	return all, nil
}

func (k *Keys) searchOnce(file job.File, search func() (mentions, error)) (mentions, error) {
	id := fmt.Sprint(file.SHA256, file.URL, file.Executable, file.Folder, file.Extract)
	k.mu.Lock()
	if k.searched == nil || len(k.searched) >= maxSearched {
		k.searched = map[string]func() (mentions, error){}
	}
	if k.searched[id] == nil {
		k.searched[id] = sync.OnceValues(search)
	}
	once := k.searched[id]
	k.mu.Unlock()
	found, err := once()
	if err != nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.searched, id)
	}
	return found, err
}

// searchInput reads up to programSize of a file that has the run bit.
func (k *Keys) searchInput(file job.File, programSize int64) (all mentions, _ error) {
	switch {
	case file.URL != "":
		return 0, nil
	case file.Extract:
		return mentionsIndex | mentionsName | mentionsTime, nil // a needless run costs less than a wrong result
	}
	content, err := k.OpenInput(file)
	if err != nil {
		return 0, err
	}
	defer content.Close()
	limit := map[bool]int64{false: scriptSize, true: programSize}
	if !file.Folder {
		return search(content, limit[file.Executable])
	}
	for folder := tar.NewReader(content); ; {
		header, err := folder.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return 0, err
		}
		found, err := search(folder, limit[header.Mode&0o100 != 0])
		if all |= found; err != nil {
			return 0, err
		}
	}
}

func (k *Keys) searchOutput(file record.Output) (mentions, error) {
	content, err := k.OpenOutput(file.SHA256)
	if err != nil {
		return 0, err
	}
	defer content.Close()
	return search(content, scriptSize)
}

func search(r io.Reader, limit int64) (found mentions, _ error) {
	for window := bufio.NewReaderSize(io.LimitReader(r, limit), 16<<10); ; {
		text, err := window.Peek(window.Size())
		if found |= mentionsIn(text); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return 0, err
		}
		_, _ = window.Discard(len(text) - len(inputs.TimeVariable)) // the longest name may lie across two windows
	}
}
