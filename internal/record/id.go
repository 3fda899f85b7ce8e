package record

import (
	"strconv"
	"strings"
)

// JobID numbers jobs from 1. A number is never used again.
type JobID uint64

// AttemptID names an attempt. As text it is the attempt's task id in Mesos,
// which must be new for each launch: "thumbnails.3.41.1".
type AttemptID struct {
	Name   string
	Job    JobID
	Index  int
	Number int
}

func (id AttemptID) String() string {
	index := strconv.Itoa(id.Index)
	if id.IsWorker() {
		index = "w" + strconv.Itoa(id.Index-FirstWorkerIndex)
	}
	return id.Name + "." + strconv.FormatUint(uint64(id.Job), 10) + "." + index + "." + strconv.Itoa(id.Number)
}

// FirstWorkerIndex is above the index of any task. A job's workers are stored as
// open tasks with the indexes from here on, and have ids such as "thumbnails.3.w0.1".
const FirstWorkerIndex = 1 << 30

// IsWorker reports whether the id is that of a worker.
func (id AttemptID) IsWorker() bool { return id.Index >= FirstWorkerIndex }

// ParseAttemptID is the inverse of String. It reads from the right, as a name may hold dots.
func ParseAttemptID(text string) (AttemptID, bool) {
	var numbers [3]int
	for i := len(numbers) - 1; i >= 0; i-- {
		dot := strings.LastIndexByte(text, '.')
		digits, worker := strings.CutPrefix(text[dot+1:], "w")
		number, err := strconv.ParseUint(digits, 10, 30)
		if worker {
			number += FirstWorkerIndex
		}
		if dot < 0 || (worker && i != 1) || err != nil || (digits[0] == '0' && digits != "0") {
			return AttemptID{}, false
		}
		numbers[i], text = int(number), text[:dot]
	}
	return AttemptID{Name: text, Job: JobID(numbers[0]), Index: numbers[1], Number: numbers[2]}, true
}
