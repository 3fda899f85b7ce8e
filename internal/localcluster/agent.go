package localcluster

import (
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strconv"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/localcluster/fetcher"
	"example.com/mesos-scheduler/internal/localcluster/files"
	"example.com/mesos-scheduler/internal/localcluster/resource"
	"example.com/mesos-scheduler/internal/localcluster/sandboxes"
)

const fetcherCacheBytes = 2 << 30

// link is how an agent stands with the master.
type link string

const (
	registered   link = "registered"
	disconnected link = "disconnected" // the master still holds its tasks
	returning    link = "returning"    // a new leader has yet to hear from it
	unreachable  link = "unreachable"
	removed      link = "removed"
	gone         link = "gone"
)

type agent struct {
	id         mesos.AgentID
	hostname   string
	address    *net.TCPAddr
	attributes []mesos.Attribute
	total      resource.Bag
	fetcher    *fetcher.Fetcher // nil if simulated

	link      link
	free      resource.Bag // neither offered nor in use
	offers    []*offer
	tasks     map[*task]struct{}
	executors []*executor

	filters       []filter
	filterEnd     *timer
	changed, idle bool // whether it is in the allocator's lists of these names

	// The marks of faults.
	comeback         *timer
	deferred         []func() // kills that wait for it to reconnect
	unreachableSince *mesos.TimeInfo
	draining         bool
	failsLaunches    bool
	unavailability   *mesos.Unavailability
	inverse          map[*framework]*inverseOffer
}

func (a *agent) knownToMaster() bool { return a.link == registered || a.link == disconnected }

func (a *agent) url(ip string) *mesos.URL {
	return &mesos.URL{Scheme: "http", Address: mesos.Address{Hostname: &ip, IP: &ip, Port: int32(a.address.Port)}, Path: new("/slave(1)")}
}

// localIP is where processes on this machine reach the agent.
func (a *agent) localIP() string {
	if a.address.IP.IsUnspecified() {
		return "127.0.0.1"
	}
	return a.address.IP.String()
}

func (c *Cluster) addAgents() error {
	resources, err := parseEach(c.cfg.Resources, resource.Parse)
	if err != nil {
		return err
	}
	attributes, err := parseEach(c.cfg.Attributes, resource.ParseAttributes)
	if err != nil {
		return err
	}
	var shared *net.TCPAddr // Simulated agents have no sandboxes, and say so from one address.
	if c.cfg.Simulate {
		nothing := &files.Handler{Find: func(_, _, _ string) string { return "" }}
		if shared, err = c.listen(c.freePort(), c.authenticated("mesos-agent-readonly", nothing.ServeHTTP)); err != nil {
			return err
		}
	}
	for i := range c.cfg.Agents {
		a := &agent{
			id: mesos.AgentID{Value: c.masterID + "-S" + strconv.Itoa(i)}, hostname: fmt.Sprintf("agent%d.localhost", i), address: shared,
			attributes: attributes[i%len(attributes)], total: c.withDefaultResources(resources[i%len(resources)]),
			link: registered, tasks: map[*task]struct{}{},
		}
		if !c.cfg.Simulate {
			a.fetcher = fetcher.New(filepath.Join(c.sandboxes.AgentDir(a.id.Value), "cache"), fetcherCacheBytes)
			if a.address, err = c.listen(c.freePort(), c.agentRoutes(a)); err != nil {
				return err
			}
		}
		if c.cfg.Agents == 1 {
			a.hostname = a.localIP()
		}
		a.free = a.total
		c.allocator.cpus += a.total.Milli("cpus")
		c.allocator.mem += a.total.Milli("mem")
		c.agents, c.agentByID[a.id.Value] = append(c.agents, a), a
		c.reconsider(a, false)
	}
	return nil
}

func (c *Cluster) withDefaultResources(given resource.Bag) (total resource.Bag) {
	switch {
	case given.Has("ports"):
	case c.cfg.Simulate:
		total = total.Plus(mesosPorts())
	default:
		total = total.Plus(c.claimPorts())
	}
	total = total.Plus(given...)
	for _, item := range []resource.Item{
		resource.Scalar("cpus", c.cfg.CPUs), resource.Scalar("mem", c.cfg.MemMiB),
		resource.Scalar("disk", c.cfg.DiskMiB), resource.Scalar("gpus", float64(c.cfg.GPUs)),
	} {
		if !given.Has(item.Name) {
			total = total.Plus(item)
		}
	}
	return total
}

func (c *Cluster) agentRoutes(a *agent) http.Handler {
	handler := &files.Handler{Find: func(framework, executor, run string) string {
		return c.sandboxes.Find(sandboxes.Executor{Agent: a.id.Value, Framework: framework, ID: executor}, run)
	}}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/v1/executor", func(w http.ResponseWriter, r *http.Request) { c.serveExecutor(a, w, r) })
	mux.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("GET /files/{operation}", c.authenticated("mesos-agent-readonly", func(w http.ResponseWriter, r *http.Request) {
		var up bool
		if c.locked(func() { up = a.link == registered || a.link == returning }); !up {
			abort()
		}
		handler.ServeHTTP(w, r)
	}))
	return mux
}
