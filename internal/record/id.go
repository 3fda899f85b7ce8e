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
	return id.Name + "." + strconv.FormatUint(uint64(id.Job), 10) + "." + strconv.Itoa(id.Index) + "." + strconv.Itoa(id.Number)
}

// ParseAttemptID is the inverse of String. It reads from the right, as a name may hold dots.
func ParseAttemptID(text string) (AttemptID, bool) {
	var numbers [3]int
	for i := len(numbers) - 1; i >= 0; i-- {
		dot := strings.LastIndexByte(text, '.')
		digits := text[dot+1:]
		number, err := strconv.ParseUint(digits, 10, 31)
		if dot < 0 || err != nil || (digits[0] == '0' && digits != "0") {
			return AttemptID{}, false
		}
		numbers[i], text = int(number), text[:dot]
	}
	return AttemptID{Name: text, Job: JobID(numbers[0]), Index: numbers[1], Number: numbers[2]}, true
}
