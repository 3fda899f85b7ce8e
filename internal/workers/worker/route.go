package worker

import (
	"slices"
	"strings"
	"sync/atomic"

	"example.com/mesos-scheduler/internal/workers/channel"
)

// route is the peer through which a worker reaches its scheduler. Without peers it never changes.
type route struct {
	urls  []string
	tries atomic.Int64
}

func newRoute(ticket channel.Ticket) *route {
	others := slices.DeleteFunc(slices.Clone(ticket.Peers), func(url string) bool { return url == ticket.URL })
	return &route{urls: append([]string{ticket.URL}, others...)}
}

func (r *route) url() string { return r.urls[r.tries.Load()%int64(len(r.urls))] }

func (r *route) tryNext() { r.tries.Add(1) }

// to returns where to fetch an input. The peer that assigned its task may be gone, and every peer has all inputs.
func (r *route) to(input string) string {
	for _, peer := range r.urls {
		if path, found := strings.CutPrefix(input, peer+"/"); found {
			return r.url() + "/" + path
		}
	}
	return input
}
