package core

import (
	"fmt"

	"example.com/mesos-scheduler/internal/record"
)

// refusal is an error of a kind, whose text is for the user alone.
type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

// Refuse returns an error that is of a kind, such as ErrNotFound.
func Refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

func errStopping() error {
	return Refuse(ErrConflict, "the scheduler is stopping, and launches no more")
}

func (r Cancel) apply(c *Core) error {
	j, err := c.jobs.get(r.Job)
	if err == nil {
		j.halt(record.HaltCancelled, c.cancelMessage())
	}
	return err
}

func (r Delete) apply(c *Core) error {
	j, err := c.jobs.get(r.Job)
	if err != nil {
		return err
	}
	if !j.ended() {
		return Refuse(ErrConflict, "job %s has not ended; cancel it first", j.name)
	}
	if reader := j.reader(func(child *jobState) bool { return !child.ended() }); reader != nil {
		return Refuse(ErrConflict, "job %s still needs the outputs of %s; wait for it, or cancel it", reader.name, j.name)
	}
	if s := j.neededBySchedule(); s != nil {
		return Refuse(ErrConflict, "the schedule %s runs after job %s; change or delete it first", s.Name(), j.name)
	}
	if c.jobs.remove(j); j.spent != (record.Spent{}) {
		j.owner.Spent = j.owner.Spent.Plus(j.spent)
		c.saveUser(j.owner)
	}
	c.writes().DeletedJobs = append(c.writes().DeletedJobs, j.id)
	return nil
}
