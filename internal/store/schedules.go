package store

import (
	"cmp"
	"errors"
	"slices"

	"example.com/mesos-scheduler/internal/record"
)

func putSchedules(tx *transaction, w *record.Writes) (err error) {
	plans, schedules := bucket(tx, plansBucket), bucket(tx, schedulesBucket)
	// bbolt splits nodes only at the commit, so keys out of order cost quadratic time.
	slices.SortFunc(w.Plans, func(a, b *record.Plan) int { return cmp.Compare(a.Name(), b.Name()) })
	slices.SortFunc(w.Schedules, func(a, b record.Schedule) int { return cmp.Compare(a.Name, b.Name) })
	each(&err, w.DeletedSchedules, func(name *string) error {
		return errors.Join(plans.Delete([]byte(*name)), schedules.Delete([]byte(*name)))
	})
	each(&err, w.Plans, func(plan **record.Plan) error { return put(plans, []byte((*plan).Name()), *plan) })
	each(&err, w.Schedules, func(s *record.Schedule) error { return put(schedules, []byte(s.Name), s) })
	each(&err, w.DroppedItems, func(id *record.JobID) error { return deleteJob(tx, *id) })
	return err
}

func loadSchedules(tx *transaction, snapshot *record.Snapshot) error {
	if bucket(tx, plansBucket) == nil {
		return nil // the state has yet to be upgraded
	}
	return errors.Join(
		readAll(tx, plansBucket, func(_ []byte, plan record.Plan) { snapshot.Plans = append(snapshot.Plans, &plan) }),
		readAll(tx, schedulesBucket, func(_ []byte, s record.Schedule) { snapshot.Schedules = append(snapshot.Schedules, s) }))
}
