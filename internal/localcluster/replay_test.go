package localcluster_test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/localcluster"
)

// line is one line of a transcript.
type line struct {
	MS             int
	Conn           int
	Call, Event    json.RawMessage
	Raw            *string
	Method         string
	RequestHeaders map[string]*string `json:"request_headers"`
	Get, Note, EOF string
	Status         int
	Headers        map[string]string
	Body           string
	BodyBase64     []byte `json:"body_base64"`
}

// event is the part of an event that tells which one it is.
type event struct {
	Type       string
	Subscribed struct {
		FrameworkID struct{ Value string } `json:"framework_id"`
	}
	Offers struct {
		Offers []struct {
			ID      struct{ Value string }
			AgentID struct{ Value string } `json:"agent_id"`
			URL     struct{ Address struct{ Port int } }
		}
	}
	Update struct {
		Status struct {
			TaskID struct{ Value string } `json:"task_id"`
			UUID   string
		}
	}
	raw []byte
}

func parseEvent(raw []byte) (e event) {
	if err := json.Unmarshal(raw, &e); err != nil {
		panic(err)
	}
	e.raw = raw
	return e
}

type subscriber struct {
	id       string
	body     io.Closer
	events   chan event
	ended    error
	received []event // and not matched yet
}

// replay makes a transcript's calls, and expects its answers and events. The
// updates of one task must keep their order, as must other events of one type.
type replay struct {
	*testing.T
	cluster     *localcluster.Cluster
	http        *http.Client
	subscribers map[int]*subscriber
	ours        map[string]string // for each id and uuid in the transcript
	agentPort   int
	password    string
}

func (r *replay) translate(text string) string {
	for theirs, ours := range r.ours {
		text = strings.ReplaceAll(text, theirs, ours)
	}
	return text
}

func (r *replay) learn(theirs, ours string) {
	if theirs != "" && r.ours[theirs] == "" {
		r.ours[theirs] = ours
	}
}

func (r *replay) call(l line) {
	body := r.translate(string(l.Call))
	if l.Raw != nil {
		body = *l.Raw
	}
	request := must(http.NewRequest(cmp.Or(l.Method, http.MethodPost), "http://"+r.cluster.Addr()+"/api/v1/scheduler", strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	if r.password != "" {
		request.SetBasicAuth("alice", r.password)
	}
	if sub := r.subscribers[l.Conn]; sub != nil && !strings.Contains(body, `"SUBSCRIBE"`) {
		request.Header.Set("Mesos-Stream-Id", sub.id)
	}
	for name, value := range l.RequestHeaders {
		if request.Header.Del(name); value != nil {
			request.Header.Set(name, *value)
		}
	}
	response := must(r.http.Do(request)) //nolint:bodyclose // Both branches close it.
	if response.StatusCode == http.StatusOK && l.Status == http.StatusOK {
		r.follow(l.Conn, response)
	} else if difference := r.compareAnswer(l, response); difference != "" {
		r.Fatalf("at %d ms: %s", l.MS, difference)
	}
}

func (r *replay) follow(conn int, response *http.Response) {
	equal(r, "the stream's type", response.Header.Get("Content-Type"), "application/json")
	sub := &subscriber{id: response.Header.Get("Mesos-Stream-Id"), body: response.Body, events: make(chan event, 1000)}
	r.subscribers[conn] = sub
	r.Cleanup(func() { response.Body.Close() })
	go func() {
		defer close(sub.events)
		for stream := bufio.NewReader(response.Body); ; {
			var record []byte
			if record, sub.ended = readRecord(stream); sub.ended != nil {
				return
			}
			sub.events <- parseEvent(record)
		}
	}()
}

// get asks until the answer matches, since a running task's files take their time.
func (r *replay) get(l line) {
	address := fmt.Sprintf("127.0.0.1:%d", r.agentPort)
	if l.Get == "/redirect" {
		address = r.cluster.Addr()
	}
	for deadline := time.Now().Add(patience / 4); ; time.Sleep(10 * time.Millisecond) {
		difference := r.compareAnswer(l, must(r.http.Get("http://"+address+r.translate(l.Get)))) //nolint:bodyclose // It closes it.
		if difference == "" {
			return
		}
		if time.Now().After(deadline) {
			r.Fatalf("at %d ms: %s", l.MS, difference)
		}
	}
}

func (r *replay) compareAnswer(l line, response *http.Response) (difference string) {
	defer response.Body.Close()
	got, want := string(must(io.ReadAll(response.Body))), l.Body+string(l.BodyBase64)
	if strings.Contains(l.Get, "/stderr") {
		// Mesos mixes its own log into stderr. Ours must be what is left of it.
		text := strings.TrimSuffix(strings.TrimPrefix(got, `{"data":"`), `","offset":0}`)
		if text != "" && strings.Contains(want, text) {
			want = got
		}
	}
	if response.StatusCode != l.Status || normalText(got) != normalText(r.translate(want)) {
		return fmt.Sprintf("got %d %q\nwant %d %q", response.StatusCode, normalText(got), l.Status, normalText(r.translate(want)))
	}
	for name, value := range l.Headers {
		if got := response.Header.Get(name); name != "Content-Length" && normalText(got) != normalText(value) {
			return fmt.Sprintf("%s is %q, want %q", name, got, value)
		}
	}
	return ""
}

func (r *replay) expect(l line) {
	want, sub := parseEvent(l.Event), r.subscribers[l.Conn]
	matches := func(got event) bool {
		theirs, ours := want.Update.Status, got.Update.Status
		if theirs.UUID != "" && r.ours[theirs.UUID] != "" {
			return ours.UUID == r.ours[theirs.UUID]
		}
		return got.Type == want.Type && ours.TaskID == theirs.TaskID && !r.isRepeat(got)
	}
	for !slices.ContainsFunc(sub.received, matches) {
		select {
		case got, open := <-sub.events:
			if !open {
				r.Fatalf("at %d ms: the stream ended before %s", l.MS, l.Event)
			}
			sub.received = append(sub.received, got)
		case <-time.After(patience / 2):
			r.Fatalf("at %d ms: nothing like %s came", l.MS, l.Event)
		}
	}
	at := slices.IndexFunc(sub.received, matches)
	got := sub.received[at]
	sub.received = slices.Delete(sub.received, at, at+1)

	r.learn(want.Subscribed.FrameworkID.Value, got.Subscribed.FrameworkID.Value)
	r.learn(want.Update.Status.UUID, got.Update.Status.UUID)
	for i, theirs := range want.Offers.Offers {
		ours := got.Offers.Offers[i]
		r.learn(theirs.ID.Value, ours.ID.Value)
		r.learn(theirs.AgentID.Value, ours.AgentID.Value)
		r.agentPort = ours.URL.Address.Port
	}
	if got, want := normalEvent(got.raw), normalEvent([]byte(r.translate(string(l.Event)))); !reflect.DeepEqual(got, want) {
		r.Fatalf("at %d ms:\n got %s\nwant %s", l.MS, must(json.Marshal(got)), must(json.Marshal(want)))
	}
}

// isRepeat reports whether an update is a resend of one that has been matched.
func (r *replay) isRepeat(e event) bool {
	for _, ours := range r.ours {
		if ours == e.Update.Status.UUID {
			return true
		}
	}
	return false
}

func (r *replay) expectEnd(l line) {
	sub := r.subscribers[l.Conn]
	for got := range sub.events {
		sub.received = append(sub.received, got)
	}
	equal(r, "the stream ended cleanly", errors.Is(sub.ended, io.EOF), l.EOF == "clean")
}

// expectNoMore fails on events that Mesos did not send.
func (r *replay) expectNoMore() {
	for _, f := range r.cluster.Summary().Frameworks {
		inject(r, r.cluster, localcluster.Fault{Type: localcluster.RemoveFramework, Framework: f.ID})
	}
	for _, sub := range r.subscribers {
		for got := range sub.events {
			sub.received = append(sub.received, got)
		}
		for _, extra := range sub.received {
			if extra.Type != "HEARTBEAT" && !r.isRepeat(extra) {
				r.Errorf("Mesos did not send %s", extra.raw)
			}
		}
	}
}

// incidental is what differs between any two clusters, or is worded by a library.
var incidental = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`/[^ ='\n]*/(slaves|agents)/[^ '\n]*`), "SANDBOX"},
	{regexp.MustCompile(`(container '|stream ID ')[0-9a-f-]{36}`), "${1}UUID"},
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "ADDRESS"},
	{regexp.MustCompile(`(Failed to parse body into JSON).*`), "$1"},
	{regexp.MustCompile(`"(gid|uid)":"[^"]*"|"mtime":\d+\.0|"nlink":\d+`), ""},
	{regexp.MustCompile(`((?:/out|/stderr)","size":)\d+`), "$1"},
	{regexp.MustCompile(`]\n$`), "]"},
}

func normalText(text string) string {
	for _, rule := range incidental {
		text = rule.pattern.ReplaceAllString(text, rule.with)
	}
	if before, list, ok := strings.Cut(text, "more than available "); ok {
		return before + strings.Join(slices.Sorted(strings.SplitSeq(list, "; ")), "; ")
	}
	return text
}

func normalEvent(raw []byte) (tree any) {
	if err := json.Unmarshal(raw, &tree); err != nil {
		panic(err)
	}
	return normalTree("", tree)
}

func normalTree(key string, node any) any {
	switch key {
	case "timestamp", "container_id", "master_info", "port", "unreachable_time":
		return "present"
	}
	switch node := node.(type) {
	case string:
		return normalText(node)
	case map[string]any:
		delete(node, "executor_pid") // There is no executor process, and so none if the command is missing.
		for key, value := range node {
			node[key] = normalTree(key, value)
		}
	case []any:
		for i := range node {
			node[i] = normalTree("", node[i])
		}
		if key == "resources" {
			slices.SortFunc(node, func(a, b any) int { return bytes.Compare(must(json.Marshal(a)), must(json.Marshal(b))) })
		}
	}
	return node
}
