package core

import (
	"cmp"
	"slices"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// keptVersions is how many of a service's latest versions stay in the store, and their input files with them.
const keptVersions = 10

// history is what a service remembers of its versions.
type history struct {
	// shelved are the versions that are kept though nothing runs by them.
	shelved []*record.Version
	// fates are by the number of a version, whether that is shelved or in use.
	fates map[int]record.Fate
}

// shelve takes a version that has gone out of use.
func (s *service) shelve(v *record.Version) {
	s.history.shelved = append(s.history.shelved, v)
	s.dropOldVersions()
}

func (s *service) dropOldVersions() {
	s.history.shelved = slices.DeleteFunc(s.history.shelved, func(v *record.Version) bool {
		old := v.Number <= s.lastVersion-keptVersions
		if old {
			s.dropVersion(v)
			delete(s.history.fates, v.Number)
			s.save()
		}
		return old
	})
}

// keptVersions returns those in use and those that are shelved, newest first.
func (s *service) keptVersions() []*record.Version {
	kept := slices.Clone(s.history.shelved)
	for _, v := range s.versions {
		kept = append(kept, v.Version)
	}
	slices.SortFunc(kept, func(a, b *record.Version) int { return b.Number - a.Number })
	return kept
}

// keptVersion returns the version with a number, or an error for the user.
func (s *service) keptVersion(number int) (*record.Version, error) {
	for _, v := range s.keptVersions() {
		if v.Number == number {
			return v, nil
		}
	}
	if number > 0 && number < s.lastVersion {
		return nil, Refuse(ErrNotFound, "version %d of %s is no longer kept; scheduler history %s lists those that are", number, s.name, s.name)
	}
	return nil, Refuse(ErrNotFound, "service %s has no version %d; its latest is %d", s.name, number, s.lastVersion)
}

func (s *service) changeFate(number int, change func(*record.Fate)) {
	fate := s.history.fates[number]
	if change(&fate); fate != s.history.fates[number] {
		s.history.fates[number] = fate
		s.save()
	}
}

func (s *service) setOutcome(number int, outcome status.VersionOutcome, message string) {
	s.changeFate(number, func(fate *record.Fate) { fate.Outcome, fate.Message = outcome, message })
}

// markGood is for the version that the service has settled on. Any later good
// one has then been left on purpose, so a rollback must not choose it by itself.
func (s *service) markGood(number int) {
	s.setOutcome(number, status.VersionGood, "")
	for later, fate := range s.history.fates {
		if later > number && fate.Outcome == status.VersionGood {
			s.setOutcome(later, status.VersionRolledBack, "")
		}
	}
}

// lastGoodVersion returns the number of the newest good version before the current one, or zero.
func (s *service) lastGoodVersion() (newest int) {
	for number, fate := range s.history.fates {
		if number < s.current.Number && fate.Outcome == status.VersionGood {
			newest = max(newest, number)
		}
	}
	return newest
}

// restoreHistory works out for a service of format 1 what that did not store.
func (s *service) restoreHistory(stored *record.Job) {
	if stored.Fates != nil {
		s.history.fates = stored.Fates
		return
	}
	if stored.Stalled != "" {
		s.history.fates[stored.Version] = record.Fate{Outcome: status.VersionStopped, Message: stored.Stalled}
	}
	if stored.Stable != 0 {
		s.history.fates[stored.Stable] = record.Fate{Outcome: status.VersionGood}
	}
}

// History returns the versions that a service keeps.
func (c *Core) History(id record.JobID) (status.History, error) {
	s, err := c.jobs.getService(id, "has versions")
	if err != nil {
		return status.History{}, err
	}
	instances := map[int]int{}
	for _, t := range s.open {
		if t.current != nil {
			instances[t.version.Number]++
		}
	}
	described := status.History{RollbackTo: s.lastGoodVersion()}
	for _, v := range s.keptVersions() {
		fate := s.history.fates[v.Number]
		entry := status.Version{Number: v.Number, Current: v == s.current.Version, Instances: instances[v.Number],
			Submitted: v.Submitted, Changes: v.Changes, Restored: fate.Restored, Restarted: fate.Restarted,
			Outcome: cmp.Or(fate.Outcome, status.VersionAbandoned), Message: fate.Message}
		if v.Number == 1 {
			entry.Submitted = s.submitted // format 1 has only this
		}
		switch {
		case !entry.Current:
		case s.stalled != "":
			entry.Outcome, entry.Message = status.VersionStopped, s.stalled
		case s.halted == record.HaltFailures:
			entry.Outcome, entry.Message = status.VersionStopped, s.haltMessage
		case s.halted == "" && (s.rolling() || fate.Outcome != status.VersionGood):
			entry.Outcome, entry.Message = status.VersionPending, ""
		}
		described.Versions = append(described.Versions, entry)
	}
	return described, nil
}
