package servicetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/status"
)

func TestASteppedLoadIsFollowedWithNoFlapAndNoLoss(t *testing.T) {
	t.Parallel()
	s := serve(t, testcluster.Start(t))
	s.submit(echo{name: "chat", release: "one", keys: "autoscale: {min: 0, max: 3, requests: 4, idle: 3s}"}.String())
	client := s.client()
	var clients sync.WaitGroup
	var wanted, answered atomic.Int64
	defer clients.Wait()
	defer wanted.Store(0)
	for _, step := range []struct{ clients, instances int64 }{{3, 1}, {14, 3}, {7, 2}, {0, 0}, {1, 1}} {
		for number := wanted.Swap(step.clients); number < step.clients; number++ {
			clients.Go(func() {
				for number < wanted.Load() {
					if _, err := streamChat(context.Background(), client, "chat", strings.Repeat("word ", 9)+"end"); err != nil {
						t.Errorf("a request failed: %v", err)
						return
					}
					answered.Add(1)
				}
			})
		}
		s.settled("chat", 1, int(step.instances))
	}
	var path []int
	for _, event := range must(s.Events(t.Context(), status.EventFilter{}))(t).Events {
		var from, to int
		if _, err := fmt.Sscanf(event.Text, "autoscaled from %d to %d", &from, &to); err == nil {
			path = append(path, to)
		}
	}
	t.Logf("%d requests, and the instances went %v", answered.Load(), path)
	peak, last := slices.Index(path, 3), len(path)-1
	falling := slices.Clone(path[peak:last])
	if slices.Reverse(falling); !slices.IsSorted(path[:peak]) || !slices.IsSorted(falling) || path[last-1] != 0 {
		t.Errorf("the instances went %v, and not once up, once down to 0, and up to 1", path)
	}
}
