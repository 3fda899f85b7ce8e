package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/status"
)

// itemWidth is how many characters of an item a row shows. The task's page has them all.
const itemWidth = 48

// taskRow is a task in the list on its job's page.
type taskRow struct {
	status.Task
	ShortItem string
}

func taskFilter(r *http.Request, indexParameter string) (filter status.TaskFilter, err error) {
	if filter.State, err = stateParameter(r); err != nil {
		return filter, err
	}
	filter.Limit = pageRows
	filter.From, err = wholeNumber("the first task", r.FormValue(indexParameter))
	return filter, err
}

func (d *Dashboard) listTasks(r *http.Request, p *jobPage) (err error) {
	if p.Filter, err = taskFilter(r, "from"); err != nil {
		return err
	}
	found, err := d.scheduler.Tasks(r.Context(), idRef(p.Job), p.Filter)
	var items []string
	for _, t := range found.Tasks {
		items = append(items, t.Item)
	}
	for i, item := range plain.Shorten(itemWidth, items...) {
		p.Tasks = append(p.Tasks, taskRow{found.Tasks[i], item})
	}
	p.Tabs = stateTabs(r, "from", p.Filter.State, p.Job.Tasks)
	for i := range p.Tabs {
		p.Tabs[i].Link += "#tasks"
	}
	p.Pager = newPager(r, "from", p.Filter.From, min(p.Filter.From, p.Job.Tasks.Total)-pageRows, found.Next)
	p.Pager.Fragment = "tasks"
	if p.Filter.From > 0 && p.Filter.State != "" {
		p.Pager.Previous = jobURL(p.Job.ID) + "/tasks?" + url.Values{"state": {string(p.Filter.State)}, "before": {strconv.Itoa(p.Filter.From)}}.Encode()
	}
	return err
}

// earlierTasks leads to the page of tasks that ends before an index. Among tasks
// of one state that takes a search, which is too dear to do at every refresh.
func (d *Dashboard) earlierTasks(w http.ResponseWriter, r *http.Request) {
	ref := r.PathValue("job")
	filter, err := taskFilter(r, "before")
	if err == nil {
		filter.From, err = d.startOfEarlierPage(r.Context(), ref, filter.State, filter.From)
	}
	if err != nil {
		d.fail(w, r, err)
		return
	}
	query := url.Values{"state": {string(filter.State)}, "from": {strconv.Itoa(filter.From)}}
	http.Redirect(w, r, "/jobs/"+url.PathEscape(ref)+"?"+query.Encode()+"#tasks", http.StatusSeeOther)
}

func (d *Dashboard) startOfEarlierPage(ctx context.Context, ref string, state status.State, before int) (int, error) {
	taskMap, err := d.scheduler.TaskMap(ctx, ref)
	if err != nil {
		return 0, err
	}
	// The map tells how far back to begin, so that no more than two cells and a page are read.
	cell := min(before/taskMap.CellSize, len(taskMap.Cells))
	for passed := 0; cell > 0 && passed <= pageRows; {
		cell--
		counts := byState(taskMap.Cells[cell])
		if i := slices.IndexFunc(counts, func(c stateCount) bool { return c.State == state }); i >= 0 {
			passed += counts[i].Count
		} else if state == "" {
			passed += taskMap.Cells[cell].Total
		}
	}
	var earlier []int
	for from := cell * taskMap.CellSize; from < before; {
		found, err := d.scheduler.Tasks(ctx, ref, status.TaskFilter{State: state, From: from, Limit: before - from})
		if err != nil {
			return 0, err
		}
		for _, t := range found.Tasks {
			if t.Index < before {
				earlier = append(earlier, t.Index)
			}
		}
		if from = found.Next; from == 0 {
			break
		}
	}
	if len(earlier) <= pageRows {
		return 0, nil
	}
	return earlier[len(earlier)-pageRows], nil
}
