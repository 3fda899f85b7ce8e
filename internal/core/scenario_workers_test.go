package core_test

import (
	"strings"

	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/core/attempt"
	"example.com/mesos-scheduler/internal/record"
)

// speakForWorker takes "connects", "disconnects", "starts", "finishes" or "returns", followed by attempts.
func (s *script) speakForWorker(name, text string) {
	worker, _ := record.ParseAttemptID(name)
	words := strings.Fields(text)
	var ids []record.AttemptID
	for _, word := range words[1:] {
		id, _ := record.ParseAttemptID(word)
		ids = append(ids, id)
	}
	report := core.WorkerReported{Worker: worker, Connection: s.connections}
	switch words[0] {
	case "connects":
		s.connections++
		s.step(core.WorkerConnected{Worker: worker, Connection: s.connections, Holds: ids})
		return
	case "disconnects":
		s.step(core.WorkerDisconnected{Worker: worker, Connection: s.connections})
		return
	case "returns":
		report.Returned = ids
	case "starts":
		report.Started = []core.WorkerStart{{Attempt: ids[0], At: s.now}}
	case "finishes": // each after 20 ms
		for _, id := range ids {
			report.Ended = append(report.Ended, core.WorkerResult{Attempt: id, Started: s.now.Add(-20e6), Ended: s.now, Ending: attempt.Ending{Way: attempt.Succeeded}})
		}
	}
	s.step(report)
}
