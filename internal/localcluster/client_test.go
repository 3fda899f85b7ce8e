package localcluster_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"go.uber.org/goleak"

	"example.com/mesos-scheduler/internal/localcluster"
)

// patience only keeps a broken test from hanging.
const patience = 60 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t testing.TB, cfg localcluster.Config) *localcluster.Cluster {
	t.Helper()
	cluster, err := localcluster.Start(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cluster.Close(); err != nil {
			t.Error(err)
		}
	})
	return cluster
}

func inject(t testing.TB, cluster *localcluster.Cluster, fault localcluster.Fault) {
	t.Helper()
	if err := cluster.Inject(fault); err != nil {
		t.Fatal(err)
	}
}

func newHTTPClient(t testing.TB) *http.Client {
	client := &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 64},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	t.Cleanup(client.CloseIdleConnections)
	return client
}

func readRecord(r *bufio.Reader) ([]byte, error) {
	header, err := r.ReadString('\n')
	if err != nil {
		return nil, err
	}
	record := make([]byte, must(strconv.Atoi(strings.TrimSpace(header))))
	_, err = io.ReadFull(r, record)
	return record, err
}

// framework is a scheduler that a test drives step by step, in protobuf.
type framework struct {
	t        testing.TB
	addr     string
	http     *http.Client
	info     mesos.FrameworkInfo
	streamID string
	events   chan *scheduler.Event
	ended    error // of the stream, once events is closed
	skipped  []*scheduler.Event
	agent    mesos.Offer // the last offer
}

func capabilities(types ...mesos.FrameworkInfo_Capability_Type) (list []mesos.FrameworkInfo_Capability) {
	for _, kind := range types {
		list = append(list, mesos.FrameworkInfo_Capability{Type: kind})
	}
	return list
}

func modern(role string) mesos.FrameworkInfo {
	return mesos.FrameworkInfo{
		Name: role, Roles: []string{role}, Checkpoint: new(true), FailoverTimeout: new(3600.0),
		Capabilities: capabilities(mesos.FrameworkInfo_Capability_MULTI_ROLE, mesos.FrameworkInfo_Capability_PARTITION_AWARE,
			mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT, mesos.FrameworkInfo_Capability_TASK_KILLING_STATE),
	}
}

func subscribe(t testing.TB, addr string, info mesos.FrameworkInfo) *framework {
	t.Helper()
	f := &framework{t: t, addr: addr, http: newHTTPClient(t), info: info, events: make(chan *scheduler.Event, 1<<16)}
	response, err := f.post(&scheduler.Call{Type: scheduler.Call_SUBSCRIBE, Subscribe: &scheduler.Call_Subscribe{FrameworkInfo: &info}}) //nolint:bodyclose // The reader below closes it.
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("SUBSCRIBE: %v, %v", response, err)
	}
	f.streamID = response.Header.Get("Mesos-Stream-Id")
	go func() {
		defer close(f.events)
		defer response.Body.Close()
		stream := bufio.NewReaderSize(response.Body, 1<<16)
		for f.ended == nil {
			var record []byte
			event := new(scheduler.Event)
			if record, f.ended = readRecord(stream); f.ended != nil {
				return
			}
			if f.ended = event.Unmarshal(record); f.ended == nil {
				f.events <- event
			}
		}
	}()
	f.info.ID = f.next(scheduler.Event_SUBSCRIBED).Subscribed.FrameworkID
	return f
}

// begin starts a cluster with one framework, and suppresses it after its first offer.
func begin(t *testing.T, cfg localcluster.Config) (*localcluster.Cluster, *framework, mesos.Offer) {
	t.Parallel()
	if cfg.CPUs == 0 {
		cfg.CPUs = 4
	}
	cluster := start(t, cfg)
	f := subscribe(t, cluster.Addr(), modern("batch"))
	offer := f.offer()
	f.call(&scheduler.Call{Type: scheduler.Call_SUPPRESS})
	return cluster, f, offer
}

func (f *framework) post(call *scheduler.Call) (*http.Response, error) {
	call.FrameworkID = f.info.ID
	request := must(http.NewRequest(http.MethodPost, "http://"+f.addr+"/api/v1/scheduler", bytes.NewReader(must(call.Marshal()))))
	request.Header.Set("Content-Type", "application/x-protobuf")
	request.Header.Set("Accept", "application/x-protobuf")
	if f.streamID != "" {
		request.Header.Set("Mesos-Stream-Id", f.streamID)
	}
	return f.http.Do(request)
}

// try returns a call's status, or 0 if there was no answer.
func (f *framework) try(call *scheduler.Call) int {
	response, err := f.post(call)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

func (f *framework) call(call *scheduler.Call) {
	if status := f.try(call); status != http.StatusAccepted {
		f.t.Errorf("%v was answered with %d", call.Type, status)
	}
}

// next returns the oldest event of a type that the test has not seen.
func (f *framework) next(kind scheduler.Event_Type) *scheduler.Event {
	f.t.Helper()
	for {
		if at := slices.IndexFunc(f.skipped, func(e *scheduler.Event) bool { return e.Type == kind }); at >= 0 {
			event := f.skipped[at]
			f.skipped = slices.Delete(f.skipped, at, at+1)
			return event
		}
		select {
		case event, open := <-f.events:
			if !open {
				f.t.Fatalf("the stream ended before %v: %v", kind, f.ended)
			}
			f.skipped = append(f.skipped, event)
		case <-time.After(patience):
			f.t.Fatalf("no %v came", kind)
		}
	}
}

// streamEnd waits for the stream to end, and reports whether it did so cleanly.
func (f *framework) streamEnd() (clean bool) {
	for event := range f.events {
		f.skipped = append(f.skipped, event)
	}
	return errors.Is(f.ended, io.EOF)
}

func (f *framework) offer() mesos.Offer {
	f.t.Helper()
	f.agent = f.next(scheduler.Event_OFFERS).Offers.Offers[0]
	return f.agent
}

func (f *framework) update() mesos.TaskStatus {
	f.t.Helper()
	return f.next(scheduler.Event_UPDATE).Update.Status
}

func (f *framework) acknowledge(status mesos.TaskStatus) {
	if status.UUID != nil {
		f.call(&scheduler.Call{Type: scheduler.Call_ACKNOWLEDGE, Acknowledge: &scheduler.Call_Acknowledge{AgentID: *status.AgentID, TaskID: status.TaskID, UUID: status.UUID}})
	}
}

// expect acknowledges updates that must have these states, and returns the last.
func (f *framework) expect(states ...mesos.TaskState) (status mesos.TaskStatus) {
	f.t.Helper()
	for _, state := range states {
		if status = f.update(); status.GetState() != state {
			f.t.Fatalf("got %v (%s), want %v", status.GetState(), status.GetMessage(), state)
		}
		f.acknowledge(status)
	}
	return status
}

func cpuResource(value float64) mesos.Resource {
	return mesos.Resource{Name: "cpus", Type: mesos.SCALAR.Enum(), Scalar: &mesos.Value_Scalar{Value: value}}
}

func shellTask(id, line string) mesos.TaskInfo {
	return mesos.TaskInfo{TaskID: mesos.TaskID{Value: id}, Command: &mesos.CommandInfo{Value: &line}, Resources: []mesos.Resource{cpuResource(1)}}
}

func accept(offer mesos.Offer, refuse float64, tasks ...mesos.TaskInfo) *scheduler.Call {
	for i := range tasks {
		tasks[i].AgentID = offer.AgentID
	}
	return &scheduler.Call{Type: scheduler.Call_ACCEPT, Accept: &scheduler.Call_Accept{
		OfferIDs: []mesos.OfferID{offer.ID}, Filters: &mesos.Filters{RefuseSeconds: &refuse},
		Operations: []mesos.Offer_Operation{{Type: mesos.Offer_Operation_LAUNCH, Launch: &mesos.Offer_Operation_Launch{TaskInfos: tasks}}},
	}}
}

func (f *framework) launch(offer mesos.Offer, tasks ...mesos.TaskInfo) {
	f.call(accept(offer, 3600, tasks...))
}

func (f *framework) kill(id string, policy *mesos.KillPolicy) {
	f.call(&scheduler.Call{Type: scheduler.Call_KILL, Kill: &scheduler.Call_Kill{TaskID: mesos.TaskID{Value: id}, KillPolicy: policy}})
}

func (f *framework) reconcile(id string) {
	f.call(&scheduler.Call{Type: scheduler.Call_RECONCILE, Reconcile: &scheduler.Call_Reconcile{
		Tasks: []scheduler.Call_Reconcile_Task{{TaskID: mesos.TaskID{Value: id}, AgentID: &f.agent.AgentID}},
	}})
}

func (f *framework) get(address string) (status int, body string) {
	response, err := f.http.Get(address)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (f *framework) agentURL() string {
	return fmt.Sprintf("http://%s:%d", f.agent.URL.Address.GetIP(), f.agent.URL.Address.Port)
}

func (f *framework) download(executor, name string) (status int, body string) {
	return f.get(f.agentURL() + "/files/download?path=" + url.QueryEscape("/frameworks/"+f.info.ID.Value+"/executors/"+executor+"/runs/latest/"+name))
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to contain %q", got, want)
	}
}
