package localcluster

import (
	"encoding/json"
	"net/http"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// counts are totals since the cluster started.
type counts struct {
	frameworks, offers, tasks int

	calls [32]int // by scheduler.Call_Type
	ended [32]int // by mesos.TaskState
}

// Summary is what the cluster holds and has done, for tests and benchmarks to wait for.
type Summary struct {
	Leader     string             `json:"leader"`
	Masters    []string           `json:"masters"`
	Agents     int                `json:"agents"`
	Frameworks []FrameworkSummary `json:"frameworks"`
	Launched   int                `json:"launched"` // tasks that passed validation
	Ended      map[string]int     `json:"ended"`    // by the state that their agent gave them, such as TASK_FINISHED
	Calls      map[string]int     `json:"calls"`    // well-formed calls to the leader, by type, such as ACCEPT
}

// FrameworkSummary describes a framework that has not been removed.
type FrameworkSummary struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Connected  bool   `json:"connected"`
	Suppressed bool   `json:"suppressed"` // in all its roles
	Offers     int    `json:"offers"`     // that it holds
	Tasks      int    `json:"tasks"`      // whose end it has not acknowledged
}

// Summary returns the present state. Its cost does not depend on the number of agents or tasks.
func (c *Cluster) Summary() Summary {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := Summary{
		Leader: c.masters[c.leader].String(), Masters: c.Addrs(), Agents: len(c.agents), Launched: c.counts.tasks,
		Frameworks: []FrameworkSummary{}, Ended: map[string]int{}, Calls: map[string]int{},
	}
	for _, f := range c.sortedFrameworks() {
		suppressed := true
		for _, cl := range f.clientsOf(nil) {
			suppressed = suppressed && cl.suppressed
		}
		s.Frameworks = append(s.Frameworks, FrameworkSummary{f.id, f.info.Name, f.sub != nil, suppressed, len(f.offers), len(f.tasks)})
	}
	for kind, n := range c.counts.calls {
		if n > 0 {
			s.Calls[scheduler.Call_Type(kind).String()] = n
		}
	}
	for state, n := range c.counts.ended {
		if n > 0 {
			s.Ended[mesos.TaskState(state).String()] = n
		}
	}
	return s
}

func (c *Cluster) serveSummary(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(c.Summary()) // The client may have left.
}
