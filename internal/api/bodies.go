package api

import (
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/status"
)

// The bodies that packages job and status do not already define.
type (
	hashList struct {
		SHA256 []string `json:"sha256"`
	}
	jobList struct {
		Jobs      []status.Job      `json:"jobs"`
		Schedules []status.Schedule `json:"schedules,omitempty"`
	}
	logSize struct {
		Size int64 `json:"size"`
	}
	routeList struct {
		Routes []job.Route `json:"routes"`
	}
	retryRequest struct {
		Job *job.Spec `json:"job,omitempty"`
		// Tasks is nil for all that failed or were cancelled.
		Tasks []int `json:"tasks,omitzero"`
	}
	scaleRequest struct {
		// Instances is a pointer so that leaving it out does not mean zero.
		Instances *int `json:"instances"`
	}
)
