package web

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/mesos-scheduler/internal/web/chart"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
	"example.com/mesos-scheduler/status"
)

// A graph's jobs are looked for among as many that were submitted before and after.
// Most pipelines are small, so the page of a job looks further only where it must.
const (
	smallPipeline = 30
	largePipeline = 200
)

// pipeline is the jobs that a job is tied to, parents first, with a drawing for wide screens and one for narrow ones.
type pipeline struct {
	Current      uint64
	Jobs         []status.Job
	Links        []jobLink
	Wide, Narrow *chart.Graph
	// Partial is true if jobs had to be left out.
	Partial bool
}

type jobLink struct {
	Parent, Child string
	When          job.When
}

// pipeline returns nil for a job that stands alone.
func (d *Dashboard) pipeline(ctx context.Context, current status.Job) (*pipeline, error) {
	known, err := d.jobsNear(ctx, &current, smallPipeline)
	fromALargeFile := func(j status.Job) bool {
		return j.Submitted.Equal(current.Submitted) && max(j.ID, current.ID)-min(j.ID, current.ID) >= smallPipeline
	}
	if slices.ContainsFunc(known, fromALargeFile) {
		known, err = d.jobsNear(ctx, &current, largePipeline)
	}
	if err != nil {
		return nil, err
	}
	tied := tiedTo(current, known)
	if len(tied) == 1 {
		return nil, nil
	}
	p := &pipeline{Current: current.ID, Partial: len(tied) > largePipeline}
	edges := p.order(tied[:min(len(tied), largePipeline)], known)
	p.Wide, p.Narrow = chart.NewGraph(len(p.Jobs), edges, false), chart.NewGraph(len(p.Jobs), edges, true)
	return p, nil
}

// jobsNear returns the jobs within reach of one by age, newest first, and then its other parents.
func (d *Dashboard) jobsNear(ctx context.Context, current *status.Job, reach int) ([]status.Job, error) {
	near, err := d.scheduler.Jobs(ctx, status.JobFilter{Before: current.ID + uint64(reach) + 1, Limit: 2*reach + 1})
	if err != nil {
		return nil, err
	}
	known := near.Jobs
	for _, name := range current.After[:min(len(current.After), reach)] {
		if parentOf(current, name, known) == nil { // it is older, as a service often is
			parent, err := d.scheduler.Job(ctx, current.Qualify(name))
			if errors.Is(err, scheduler.ErrNotFound) && current.Foreign {
				parent, err = d.scheduler.Job(ctx, name) // a third user's service
			}
			if err == nil {
				known = append(known, parent)
			} else if !errors.Is(err, scheduler.ErrNotFound) {
				return nil, err
			}
		}
	}
	return known, nil
}

// parentOf returns the job that a name meant when a child was submitted. known has the newest first.
func parentOf(child *status.Job, name string, known []status.Job) (service *status.Job) {
	for i := range known {
		if j := &known[i]; j.Name == name && (j.ID < child.ID || j.Submitted.Equal(child.Submitted)) {
			if j.Service != nil {
				service = cmp.Or(service, j)
			}
			if j.Owner == child.Owner && j.Service == nil {
				return j
			} else if j.Owner == child.Owner {
				break
			}
		}
	}
	return service
}

// tiedTo returns a job and those that it is tied to, nearest first. Jobs are not tied by using one service.
func tiedTo(first status.Job, known []status.Job) []status.Job {
	runsAfter := func(child, parent *status.Job) bool {
		if !slices.Contains(child.After, parent.Name) {
			return false
		}
		meant := parentOf(child, parent.Name, known)
		return meant != nil && meant.ID == parent.ID
	}
	tied, seen := []status.Job{first}, map[uint64]bool{first.ID: true}
	for i := 0; i < len(tied); i++ {
		j := tied[i]
		for _, other := range slices.Backward(known) {
			sharedService := j.Service != nil && !other.Submitted.Equal(first.Submitted) && i > 0
			if !seen[other.ID] && (runsAfter(&j, &other) || (runsAfter(&other, &j) && !sharedService)) {
				tied, seen[other.ID] = append(tied, other), true
			}
		}
	}
	return tied
}

// order fills in Jobs and Links, and returns an edge for each link.
func (p *pipeline) order(jobs, known []status.Job) (edges []chart.Edge) {
	slices.SortFunc(jobs, func(a, b status.Job) int { return int(a.ID) - int(b.ID) })
	unplaced, positions := map[uint64]*status.Job{}, map[uint64]int{}
	for i := range jobs {
		unplaced[jobs[i].ID] = &jobs[i]
	}
	var place func(id uint64)
	place = func(id uint64) {
		j := unplaced[id]
		if j == nil {
			return
		}
		delete(unplaced, id)
		var parents []int
		for _, name := range j.After {
			if parent := parentOf(j, name, known); parent != nil {
				place(parent.ID)
				if position, placed := positions[parent.ID]; placed {
					parents = append(parents, position)
				}
			}
		}
		for _, parent := range parents {
			name := p.Jobs[parent].Name
			edges, p.Links = append(edges, chart.Edge{From: parent, To: len(p.Jobs)}), append(p.Links, jobLink{name, j.Name, j.When[name]})
		}
		positions[id], p.Jobs = len(p.Jobs), append(p.Jobs, *j)
	}
	for i := range jobs {
		place(jobs[i].ID)
	}
	return edges
}

// drawing is what the template of a graph takes.
type drawing struct {
	*pipeline
	Graph *chart.Graph
	Class string
	Node  chart.Point
}

// Drawings returns both, of which the style sheet shows one.
func (p *pipeline) Drawings() []drawing {
	node := chart.Point{X: chart.NodeWidth, Y: chart.NodeHeight}
	return []drawing{{p, p.Wide, "rightward", node}, {p, p.Narrow, "downward", node}}
}

// HasConditions reports whether some job runs after a failure.
func (p *pipeline) HasConditions() bool {
	return slices.ContainsFunc(p.Links, func(link jobLink) bool { return link.When != "" })
}
