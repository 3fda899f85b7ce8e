package store

import (
	"testing"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

func TestAScheduleKeepsItsInputsUntilItIsDeleted(t *testing.T) {
	const items = record.FirstPlannedItems
	s := openIn(t, t.TempDir())
	spec := job.Spec{Name: "nightly", Files: []job.File{{SHA256: "script"}}, Table: &job.Table{SHA256: "table"}}
	check(t, s.Commit(&record.Writes{Items: []record.Items{{Job: items, Items: []string{"a", "b"}}},
		Plans: []*record.Plan{{Jobs: []record.PlannedJob{{Spec: spec, Items: items}}}}, Schedules: []record.Schedule{{Name: "nightly"}}}))
	if used, tables, err := s.InputsInUse(); !used["script"] || !used["table"] || len(tables) != 1 || err != nil {
		t.Errorf("with the schedule, these are in use: %v, %v, %v", used, tables, err)
	}

	// It fires, and is deleted, in one commit.
	check(t, s.Commit(&record.Writes{Items: []record.Items{{Job: 1, CopyOf: items}}, DeletedSchedules: []string{"nightly"}, DroppedItems: []record.JobID{items}}))
	if item, err := s.Item(1, 1); item != "b" || err != nil {
		t.Errorf("the firing has the item %q, %v", item, err)
	}
	if _, err := s.Item(items, 0); err == nil {
		t.Error("the schedule's items are left")
	}
	if used, _, err := s.InputsInUse(); len(used) > 0 || err != nil {
		t.Errorf("without the schedule, these are in use: %v, %v", used, err)
	}
}
