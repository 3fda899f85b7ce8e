package localcluster

import (
	"encoding/json"
	"maps"
	"net/http"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
)

// listedFramework has a few of the fields of Mesos's /frameworks.
type listedFramework struct {
	ID          string       `json:"id"`
	Name        string       `json:"name"`
	WebURL      string       `json:"webui_url"`
	Connected   bool         `json:"connected"`
	Tasks       []listedTask `json:"tasks"`
	Unreachable []listedTask `json:"unreachable_tasks"`
}

type listedTask struct {
	ID    string `json:"id"`
	State string `json:"state"`
}

func (c *Cluster) serveFrameworks(index int, w http.ResponseWriter, r *http.Request) {
	var leading bool
	wanted, listed := r.URL.Query().Get("framework_id"), []listedFramework{}
	c.locked(func() {
		leading = index == c.leader
		for _, f := range c.sortedFrameworks() {
			if wanted == "" || wanted == f.id {
				listed = append(listed, f.listed())
			}
		}
	})
	if !leading {
		c.serveRedirect(w, r, r.URL.RequestURI())
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string][]listedFramework{"frameworks": listed}) // The client may have left.
}

func (f *framework) listed() listedFramework {
	listed := listedFramework{f.id, f.info.Name, f.info.GetWebUiURL(), f.sub != nil, []listedTask{}, []listedTask{}}
	for _, t := range inLaunchOrder(maps.Values(f.tasks)) {
		if task := (listedTask{t.id, t.reported.String()}); t.reported == mesos.TASK_UNREACHABLE {
			listed.Unreachable = append(listed.Unreachable, task)
		} else {
			listed.Tasks = append(listed.Tasks, task)
		}
	}
	return listed
}
