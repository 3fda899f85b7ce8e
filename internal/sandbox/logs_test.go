package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func hasEnded() bool { return true }

func TestLogsArriveByteForByte(t *testing.T) {
	// The first page ends inside a character.
	want := "x" + strings.Repeat("é", 40_000) + noise(100_000)
	client, a := startAgent(t, map[string]string{"stdout": want, "stderr": ""})

	var copied strings.Builder
	if err := client.Copy(t.Context(), &copied, a.at(), "stdout"); err != nil || copied.String() != want {
		t.Errorf("Copy gave %d bytes, %v", copied.Len(), err)
	}
	// An offset past the end means that the file has been emptied since.
	for offset, start := range map[int64]int{0: 0, 7: 7, -1: len(want) - 1, -70_000: len(want) - 70_000, -1 << 40: 0, int64(len(want)): len(want), 1 << 20: 0} {
		var got strings.Builder
		if err := client.Follow(t.Context(), &got, a.at(), "stdout", offset, hasEnded); err != nil || got.String() != want[start:] {
			t.Errorf("Follow from %d gave %d bytes, %v", offset, got.Len(), err)
		}
	}
	for _, size := range []int{0, 1, 70_000, 1 << 30} {
		if got, err := client.Tail(t.Context(), a.at(), "stdout", size); err != nil || string(got) != want[max(0, len(want)-size):] {
			t.Errorf("Tail of %d gave %d bytes, %v", size, len(got), err)
		}
	}
	if got, err := client.Tail(t.Context(), a.at(), "stderr", 10); err != nil || len(got) != 0 {
		t.Errorf("an empty file gave %q, %v", got, err)
	}
}

func TestPageEscapes(t *testing.T) {
	for answer, want := range map[string]string{
		"{\"data\":\"caf\xc3\xa9 \xff\\u0000\\n\",\"offset\":0}": "café \xff\x00\n", // from a real agent
		`{"data":"\u00e9\ud83d\ude00\\u0041\/\"\t\\"}`:           "é😀\\u0041/\"\t\\",
	} {
		var got page
		if err := json.Unmarshal([]byte(answer), &got); err != nil || string(got.Data) != want {
			t.Errorf("%q gives %q, %v", answer, got.Data, err)
		}
	}
}

func TestMissingFileIsNotAMissingSandbox(t *testing.T) {
	for want, files := range map[error]map[string]string{ErrGone: nil, ErrNoFile: {"other": ""}} {
		client, a := startAgent(t, files)
		_, tailErr := client.Tail(t.Context(), a.at(), "stdout", 10)
		for _, err := range []error{
			tailErr,
			client.Copy(t.Context(), io.Discard, a.at(), "stdout"),
			client.Follow(t.Context(), io.Discard, a.at(), "stdout", 0, hasEnded),
		} {
			if !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	}
}

func TestFollowLastsFromBeforeTheSandboxToTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, a := inMemory(t, nil)
		var ended, down atomic.Bool
		a.intercept = func(http.ResponseWriter, *http.Request, string, string) bool {
			if down.Load() {
				panic(http.ErrAbortHandler)
			}
			return false
		}
		var got strings.Builder
		var written atomic.Int32
		done := make(chan error)
		go func() {
			count := writerFunc(func(p []byte) { written.Add(int32(len(p))) })
			done <- client.Follow(t.Context(), io.MultiWriter(&got, count), a.at(), "stdout", 0, ended.Load)
		}()
		after := func(pause time.Duration) { time.Sleep(pause); synctest.Wait() }

		after(2 * outageLimit)
		writeFiles(t, a.dir, map[string]string{"stdout": "one "})
		after(maxPoll)
		if written.Load() != 4 {
			t.Error("the first word was not passed on while the task ran")
		}
		down.Store(true)
		after(outageLimit / 2)
		down.Store(false)
		writeFiles(t, a.dir, map[string]string{"stdout": "one two"})
		ended.Store(true)
		end := time.Now()
		if err := <-done; err != nil || got.String() != "one two" || time.Since(end) > minPoll {
			t.Errorf("got %q, %v, %s after the end", &got, err, time.Since(end))
		}
	})
}

func TestFollowReadsOnceMoreAfterTheEnd(t *testing.T) {
	client, a := startAgent(t, map[string]string{"stdout": "late"})
	var ended atomic.Bool
	a.intercept = func(w http.ResponseWriter, _ *http.Request, _, _ string) bool {
		if ended.Swap(true) {
			return false
		}
		_, _ = io.WriteString(w, `{"data":"","offset":0}`) // the task writes and ends while this travels
		return true
	}
	var got strings.Builder
	if err := client.Follow(t.Context(), &got, a.at(), "stdout", 0, ended.Load); err != nil || got.String() != "late" {
		t.Errorf("got %q, %v", &got, err)
	}
}

func TestFollowGivesUp(t *testing.T) {
	for goodAnswers, want := range map[int32]time.Duration{0: 0, 1: outageLimit, 1 << 30: 3 * outageLimit} {
		synctest.Test(t, func(t *testing.T) {
			client, a := inMemory(t, map[string]string{"stdout": ""})
			var requests atomic.Int32
			a.intercept = func(w http.ResponseWriter, _ *http.Request, _, _ string) bool {
				failing := requests.Add(1) > goodAnswers
				if failing {
					w.WriteHeader(http.StatusInternalServerError)
				}
				return failing
			}
			ctx, cancel := context.WithTimeout(t.Context(), 3*outageLimit)
			defer cancel()
			start := time.Now()
			err := client.Follow(ctx, io.Discard, a.at(), "stdout", 0, func() bool { return false })
			if took := time.Since(start); err == nil || took < want || took > want+maxPoll {
				t.Errorf("after %d good answers: got %v in %s, want an error in %s", goodAnswers, err, took, want)
			}
		})
	}
}

func BenchmarkPage(b *testing.B) {
	for name, data := range map[string]string{"text": strings.Repeat("a line of a log\n", 4096), "binary": noise(64 << 10)} {
		answer := []byte(`{"data":` + quote(data) + `}`)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				must(b, json.Unmarshal(answer, new(page)))
			}
		})
	}
}

func TestFollowStartsOverWhenTheFileIsEmptied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, a := inMemory(t, map[string]string{"stderr": ""})
		var ended atomic.Bool
		var got strings.Builder
		done := make(chan error)
		go func() { done <- client.Follow(t.Context(), &got, a.at(), "stderr", 0, ended.Load) }()
		contents := []string{"one\n", "two\n", "a longer one\n", "short\n", "", "short\n", noise(100_000), "end\n"}
		for _, content := range contents {
			synctest.Wait()
			writeFiles(t, a.dir, map[string]string{"stderr": content})
			time.Sleep(2 * maxPoll)
		}
		ended.Store(true)
		if err := <-done; err != nil || got.String() != strings.Join(contents, "") {
			t.Errorf("got %.80q, %v", &got, err)
		}
	})
}
