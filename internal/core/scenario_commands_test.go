package core_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/core"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// do carries out one line of a scenario. What is not here is an event: see script.hear.
func (s *script) do(line string) {
	verb, rest, _ := strings.Cut(line, " ")
	first, second, _ := strings.Cut(rest, " ")
	var id record.JobID
	for _, u := range s.core.Users(time.Time{}) { // no two users of a scenario share a name
		found, _ := s.core.Find(caller.Caller{Name: u.Name}, first)
		id = max(id, found)
	}
	switch verb {
	case "given": // COMMAND | COMMAND ...: sets the scene, and shows no replies
		s.muted = true
		for command := range strings.SplitSeq(rest, " | ") {
			s.do(command)
		}
		s.muted = false
	case "wait":
		s.wait(must(time.ParseDuration(rest)))
	case "next": // TYPE refused|unanswered|slow
		s.fates[first] = second
	case "answer": // the oldest slow call
		call := s.delayed[0]
		s.delayed = s.delayed[1:]
		s.step(core.Answered{Call: call})
	case "disk": // stalls|resumes
		s.diskStalled = rest == "stalls"
		s.step(core.Tick{})
	case "crash": // [TIME AWAY]
		s.lastAlive = s.now
		if rest != "" {
			s.now = s.now.Add(must(time.ParseDuration(rest)))
		}
		s.restart()
	case "disconnected":
		s.step(core.Disconnected{})
	case "removed":
		s.step(core.FrameworkRemoved{Why: "the master removed the framework", SandboxesGone: rest == "with sandboxes"})
	case "downloaded": // TASK [gone|ERROR]
		attempt, _ := record.ParseAttemptID(first)
		s.step(core.Collected{Attempt: attempt, Error: second, SandboxGone: second == "gone", Passing: second == "too many open files"})
	case "submit": // {YAML}; {YAML} ...
		s.step(core.Submit{Jobs: s.parseJobs(rest)})
	case "as": // USER {YAML}; {YAML} ...
		jobs := s.parseJobs(second)
		for i := range jobs {
			jobs[i].Owner = first
		}
		s.step(core.Submit{Jobs: jobs})
	case "user": // {JSON}
		var user record.User
		if err := json.Unmarshal([]byte(rest), &user); err != nil {
			s.t.Fatal(err)
		}
		s.step(core.SetUser{User: user})
	case "users":
		for _, u := range s.core.Users(s.now) {
			s.say("%s has %v CPUs, a share of %.2f, and %.2f CPU hours", u.Name, u.InUse.CPUs, u.Share, u.CPUHours)
		}
	case "retry": // JOB [{YAML}]
		retry := core.Retry{Job: id, Tasks: s.disk.TasksOf(id, status.Failed, status.Cancelled), Ended: s.core.Unsuccessful(id)}
		if second != "" {
			retry.Mended = &s.parseJobs(second)[0]
		}
		s.step(retry)
	case "retry-task": // JOB INDEX
		index := must(strconv.Atoi(second))
		tasks := slices.DeleteFunc(s.disk.TasksOf(id, status.Failed, status.Cancelled), func(t record.Task) bool { return t.Index != index })
		if len(tasks) == 0 {
			tasks = []record.Task{{Index: index}}
		}
		s.step(core.Retry{Job: id, Tasks: tasks, OnlyThese: true})
	case "schedule": // {YAML}; {YAML} ...: the first has the schedule
		jobs := s.parseJobs(rest)
		when := *jobs[0].Spec.Schedule
		jobs[0].Spec.Schedule = nil
		s.step(core.Submit{Schedules: []core.NewSchedule{{When: when, Jobs: jobs}}})
	case "trigger":
		s.step(core.Trigger{Schedule: first})
	case "pause":
		s.step(core.Pause{Schedule: first})
	case "resume":
		s.step(core.Resume{Schedule: first})
	case "firings":
		s.showFirings(must(s.core.Schedule(first)))
	case "jump": // SPAN: sets the clock, and rings no alarm on the way
		s.now = s.now.Add(must(time.ParseDuration(rest)))
	case "worker":
		s.speakForWorker(first, second)
	case "cancel":
		s.step(core.Cancel{Job: id})
	case "scale":
		s.step(core.Scale{Job: id, Instances: must(strconv.Atoi(second))})
	case "load": // JOB GATEWAY REQUESTS [SPAN]: reported now, and every second of the span
		words := append(strings.Fields(second), "0s")
		report := core.ReportLoad{Gateway: words[0], InFlight: map[string]float64{first: must(strconv.ParseFloat(words[1], 64))}}
		s.step(report)
		for range must(time.ParseDuration(words[2])) / time.Second {
			s.wait(time.Second)
			s.step(report)
		}
	case "restart":
		s.step(core.Restart{Job: id})
	case "rollback": // JOB [VERSION]
		s.step(core.Rollback{Job: id, Version: must(strconv.Atoi(cmp.Or(second, "0")))})
	case "history":
		for _, v := range must(s.core.History(id)).Versions {
			s.say("%s", strings.TrimSpace(fmt.Sprintf("version %d is %s %v %s", v.Number, v.Outcome, v.Changes, v.Message)))
		}
	case "delete":
		s.step(core.Delete{Job: id})
	case "prune": // AGE
		for _, id := range s.core.EndedBefore(s.now.Add(-must(time.ParseDuration(rest)))) {
			s.step(core.Delete{Job: id})
		}
	case "interrupt":
		s.step(core.Interrupt{})
	case "teardown":
		s.step(core.Teardown{})
	case "status":
		s.showJobs()
	case "attempts": // JOB: as stored
		s.showAttempts(id)
	case "figures": // JOB: what status leaves out
		s.showFigures(must(s.core.Job(s.now, id)))
	case "agents":
		s.showAgents()
	case "ready":
		s.say("%v", s.core.Totals().Ready)
	default:
		s.hear(verb, rest)
	}
}

// parseJobs reads jobs in YAML's flow style. Those without a command get one.
func (s *script) parseJobs(text string) []core.NewJob {
	var file string
	for document := range strings.SplitSeq(text, "; ") {
		if !strings.Contains(document, "command:") {
			document = "{command: work, " + document[1:]
		}
		file += "---\n" + document + "\n"
	}
	path := filepath.Join(s.t.TempDir(), "job.yaml")
	if err := os.WriteFile(path, []byte(file), 0o755); err != nil {
		s.t.Fatal(err)
	}
	var jobs []core.NewJob
	for _, spec := range must(job.Load(path)).Jobs {
		spec.Workers = cmp.Or(spec.Workers, job.WorkersNever)
		unscaled := spec
		if spec.Service != nil {
			unscaled.Service = new(*spec.Service)
			unscaled.Service.Instances, unscaled.Service.Autoscale = 1, nil
		}
		jobs = append(jobs, core.NewJob{Spec: spec, Digest: unscaled.Digest()})
	}
	return jobs
}

func (s *script) showJobs() {
	jobs := s.core.Jobs(s.now, status.JobFilter{}).Jobs
	for i := range jobs {
		j := &jobs[len(jobs)-1-i]
		text := fmt.Sprintf("%s is %s", j.Name, j.State)
		counts := []int{j.Tasks.Pending, j.Tasks.Running, j.Tasks.Succeeded, j.Tasks.Failed, j.Tasks.Cancelled, j.Tasks.Skipped}
		for k, state := range []string{"pending", "running", "succeeded", "failed", "cancelled", "skipped"} {
			if counts[k] > 0 && j.Service == nil {
				text += fmt.Sprintf(", %d %s", counts[k], state)
			}
		}
		notes := []string{j.Message, j.Waiting, j.Outdated}
		for _, failure := range j.Failures {
			notes = append(notes, fmt.Sprintf("%d× %s", failure.Count, failure.Cause))
		}
		if service := j.Service; service != nil {
			text += fmt.Sprintf(", %d of %d healthy, rollout %s", service.Healthy, service.Wanted, service.Rollout)
			notes = append(notes, service.RolloutMessage)
			if service.Autoscale != nil {
				notes = append(notes, service.Autoscale.String())
			}
			for _, instance := range service.Instances {
				text += fmt.Sprintf(" [%d v%d %s]", instance.Index, instance.Version, strings.TrimSpace(string(instance.Health)+" "+instance.Hostname))
			}
		}
		s.say("%s", text)
		for _, note := range notes {
			if note != "" {
				s.say("  %s", note)
			}
		}
	}
}

func (s *script) showAttempts(id record.JobID) {
	for _, t := range s.disk.TasksOf(id, "", status.Succeeded, status.Failed, status.Cancelled) {
		for _, a := range t.Attempts {
			s.say("task %d attempt %d on %s: %s, cause %q, message %q", t.Index, a.Number, a.Agent.ID, a.Outcome, a.Cause, a.Message)
		}
	}
}

func (s *script) showFirings(schedule status.Schedule) {
	s.say("next %s, last result %q", schedule.Next.Format(time.DateTime), schedule.LastResult)
	for _, firing := range slices.Backward(schedule.Firings) {
		s.say("%s", strings.TrimSpace(fmt.Sprint(firing.Time.Format(time.DateTime), " ", firing.State, " ", firing.Reason)))
	}
}
