package main

import (
	"os"
	"strings"
	"testing"
)

func TestCommittedDashboardIsUpToDate(t *testing.T) {
	committed, err := os.ReadFile("../dashboards/mesos-scheduler.json")
	if err != nil {
		t.Fatal(err)
	}
	var generated strings.Builder
	if err := write(&generated); err != nil {
		t.Fatal(err)
	}
	if generated.String() != string(committed) {
		t.Error("the dashboard is out of date; in this folder, run: go run . > ../dashboards/mesos-scheduler.json")
	}
}
