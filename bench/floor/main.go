// Command floor is the least that a framework can do to run tasks: it launches
// and acknowledges over 64 keep-alive connections. It stores nothing, knows no
// task, and ends at the first fault. All its tasks must fit in the first offers.
package main

import (
	"bytes"
	"flag"
	"io"
	"log"
	"net/http"
	"strconv"
	"sync"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/recordio"
	"github.com/mesos/mesos-go/api/v1/lib/resources"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"
)

const connections = 64

func main() {
	master, tasks := flag.String("master", "", "host:port"), flag.Int("tasks", 1, "how many tasks to run")
	flag.Parse()
	transport := &http.Transport{MaxIdleConnsPerHost: connections, DisableCompression: true}
	header := http.Header{"Content-Type": {"application/x-protobuf"}, "Accept": {"application/x-protobuf"}}
	post := func(call *scheduler.Call) *http.Response {
		request := must(http.NewRequest(http.MethodPost, "http://"+*master+"/api/v1/scheduler", bytes.NewReader(must(call.Marshal()))))
		request.Header = header
		response := must(transport.RoundTrip(request))
		if response.StatusCode >= http.StatusMultipleChoices {
			log.Fatalf("%v: %s", call.Type, must(io.ReadAll(response.Body)))
		}
		return response
	}
	stream := post(calls.Subscribe(&mesos.FrameworkInfo{Name: "floor", User: "root"}))
	defer stream.Body.Close()
	header = header.Clone()
	header.Set("Mesos-Stream-Id", stream.Header.Get("Mesos-Stream-Id"))
	records := recordio.NewReader(stream.Body)
	next := func() *scheduler.Event {
		event := new(scheduler.Event)
		return must(event, event.Unmarshal(must(records.ReadFrame())))
	}

	framework := next().Subscribed.FrameworkID
	outbox := make(chan *scheduler.Call, *tasks)
	var senders sync.WaitGroup
	for range connections {
		senders.Go(func() {
			for call := range outbox {
				call.FrameworkID = framework
				post(call).Body.Close()
			}
		})
	}
	for launched, finished := 0, 0; finished < *tasks; {
		event := next()
		for _, offer := range event.GetOffers().GetOffers() {
			cpus, _ := resources.CPUs(offer.Resources...)
			if count := min(int(cpus), *tasks-launched); count > 0 {
				outbox <- launch(&offer, launched, count)
				launched += count
			}
		}
		if event.Update != nil {
			status := &event.Update.Status
			outbox <- calls.Acknowledge(status.AgentID.GetValue(), status.TaskID.Value, status.UUID)
			if status.GetState() == mesos.TASK_FINISHED {
				finished++
			} else if status.Reason != nil {
				log.Fatal(status)
			}
		}
	}
	close(outbox)
	senders.Wait()
}

func launch(offer *mesos.Offer, first, count int) *scheduler.Call {
	needs := []mesos.Resource{resources.NewCPUs(1).Resource, resources.NewMemory(128).Resource}
	command := &mesos.CommandInfo{Value: new("true")}
	tasks := make([]mesos.TaskInfo, count)
	for i := range tasks {
		id := strconv.Itoa(first + i)
		tasks[i] = mesos.TaskInfo{Name: id, TaskID: mesos.TaskID{Value: id}, AgentID: offer.AgentID, Resources: needs, Command: command}
	}
	return calls.Accept(calls.OfferOperations{calls.OpLaunch(tasks...)}.WithOffers(offer.ID))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
