package table_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"example.com/mesos-scheduler/internal/table"
	"example.com/mesos-scheduler/job"
)

func TestRowsComeBackInOrderAndByNumber(t *testing.T) {
	var content bytes.Buffer
	var want, got []job.Row
	writer := table.NewWriter(&content)
	for i := range 50 {
		want = append(want, job.Row{Item: strings.Repeat("é\r\n", i*100), Env: map[string]string{"ITEM_N": fmt.Sprint(i)},
			Files: []job.File{{Path: "a", SHA256: "b", Executable: true}}})
		if err := writer.Write(want[i]); err != nil {
			t.Fatal(err)
		}
	}
	if sha, rows, err := writer.Finish(); err != nil || rows != 50 || sha != fmt.Sprintf("%x", sha256.Sum256(content.Bytes())) {
		t.Fatalf("finished with %s, %d, %v", sha, rows, err)
	}
	// A client of the API may end its lines otherwise.
	text := strings.TrimSpace(strings.ReplaceAll(content.String(), "\n", "\r\n"))
	index, err := table.NewIndex(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	for row, err := range table.Rows(strings.NewReader(text)) {
		byNumber, indexErr := index.Row(strings.NewReader(text), len(got))
		if err != nil || indexErr != nil || !reflect.DeepEqual(row, byNumber) {
			t.Fatalf("row %d differs by number: %v, %v", len(got), err, indexErr)
		}
		got = append(got, row)
	}
	if !reflect.DeepEqual(got, want) {
		t.Error("the rows have changed")
	}
	for _, number := range []int{-1, 50, 64} {
		if _, err := index.Row(strings.NewReader(text), number); err == nil {
			t.Errorf("found row %d", number)
		}
	}
}
