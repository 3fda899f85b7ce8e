package localcluster

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/google/uuid"
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"example.com/mesos-scheduler/internal/localcluster/wire"
)

const rememberedRemovals = 50

type framework struct {
	id        string
	info      mesos.FrameworkInfo
	sub       *subscription // nil while it is disconnected
	forgotten bool          // a new leader has not heard of it yet
	failover  *timer
	clients   map[string]*client // by role, those that it has left included
	offers    map[*offer]struct{}
	inverse   map[string]*inverseOffer // by id, while unanswered
	tasks     map[string]*task
	executors map[executorKey]*executor
}

type subscription struct {
	id        string
	framework *framework // nil if it was refused
	stream    *wire.Stream
	ip        string // of this machine, as the framework reaches it
	heartbeat *timer
}

func hasCapability(info *mesos.FrameworkInfo, capability mesos.FrameworkInfo_Capability_Type) bool {
	return slices.Contains(info.Capabilities, mesos.FrameworkInfo_Capability{Type: capability})
}

func (f *framework) can(capability mesos.FrameworkInfo_Capability_Type) bool {
	return hasCapability(&f.info, capability)
}

func rolesOf(info *mesos.FrameworkInfo) []string {
	if hasCapability(info, mesos.FrameworkInfo_Capability_MULTI_ROLE) {
		return info.Roles
	}
	return []string{info.GetRole()}
}

// clientsOf returns the clients of the named roles, or of all if none is named.
// One bad role voids the whole list.
func (f *framework) clientsOf(roles []string) (clients []*client) {
	if len(roles) == 0 {
		roles = rolesOf(&f.info)
	}
	for _, role := range roles {
		if !slices.Contains(rolesOf(&f.info), role) {
			return nil
		}
		clients = append(clients, f.clients[role])
	}
	return clients
}

// send drops the event if the framework is disconnected.
func (f *framework) send(event *scheduler.Event) {
	if f.sub != nil {
		f.sub.stream.Send(event)
	}
}

func (f *framework) sendOperationStatus(status mesos.OperationStatus) {
	f.send(&scheduler.Event{Type: scheduler.Event_UPDATE_OPERATION_STATUS, UpdateOperationStatus: &scheduler.Event_UpdateOperationStatus{Status: status}})
}

func errorEvent(message string) *scheduler.Event {
	return &scheduler.Event{Type: scheduler.Event_ERROR, Error: &scheduler.Event_Error{Message: message}}
}

func (c *Cluster) subscribe(call *scheduler.Call_Subscribe, r *http.Request) (*subscription, *wire.Answer) {
	codec, answer := wire.Negotiate(r)
	if answer != nil {
		return nil, answer
	}
	if r.Header.Values(streamHeader) != nil {
		return nil, wire.BadRequest("Subscribe calls should not include the 'Mesos-Stream-Id' header")
	}
	sub := &subscription{id: uuid.NewString(), stream: wire.NewStream(codec), ip: reachedAt(r).String()}
	info := *call.FrameworkInfo
	f := c.frameworks[info.ID.GetValue()]
	if err := c.admit(f, &info, call.SuppressedRoles); err != nil {
		sub.stream.Send(errorEvent(err.Error()))
		sub.stream.Close()
		return sub, nil
	}
	if f == nil {
		f = c.addFramework(&info)
	}
	f.send(errorEvent("Framework failed over"))
	c.disconnect(f)
	c.timers.cancel(f.failover)
	f.sub, f.forgotten, sub.framework = sub, false, f
	info.ID, info.User, info.Checkpoint = &mesos.FrameworkID{Value: f.id}, f.info.User, f.info.Checkpoint
	c.log.Info("framework subscribed", "framework", f.id, "name", info.Name)

	f.send(&scheduler.Event{Type: scheduler.Event_SUBSCRIBED, Subscribed: &scheduler.Event_Subscribed{
		FrameworkID: info.ID, HeartbeatIntervalSeconds: new(c.cfg.HeartbeatInterval.Seconds()), MasterInfo: c.masterInfo(reachedAt(r)),
	}})
	c.beat(sub)
	c.setInfo(f, &info, call.SuppressedRoles)
	for _, t := range f.tasks {
		c.forward(t, c.cfg.UpdateRetryInterval)
		c.askToVacate(f, t.agent)
	}
	return sub, nil
}

// admit checks what a framework says of itself; f is nil if it is new.
func (c *Cluster) admit(f *framework, info *mesos.FrameworkInfo, suppressed []string) error {
	if info.Principal == nil && c.cfg.Principal != "" {
		info.Principal = &c.cfg.Principal
	}
	if err := validateFramework(info, suppressed); err != nil {
		return err
	}
	if slices.Contains(c.removed, info.ID.GetValue()) {
		return wire.Refusef("Framework has been removed")
	}
	if f != nil && f.info.GetPrincipal() != info.GetPrincipal() {
		return wire.Refusef("Changing framework's principal is not allowed.")
	}
	return nil
}

func (c *Cluster) addFramework(info *mesos.FrameworkInfo) *framework {
	f := &framework{
		id: cmp.Or(info.ID.GetValue(), fmt.Sprintf("%s-%04d", c.masterID, c.counts.frameworks)), info: *info,
		clients: map[string]*client{}, offers: map[*offer]struct{}{}, inverse: map[string]*inverseOffer{},
		tasks: map[string]*task{}, executors: map[executorKey]*executor{},
	}
	c.counts.frameworks++
	c.frameworks[f.id] = f
	return f
}

func (c *Cluster) beat(sub *subscription) {
	sub.stream.Send(&scheduler.Event{Type: scheduler.Event_HEARTBEAT})
	sub.heartbeat = c.timers.after(c.cfg.HeartbeatInterval, func() { c.beat(sub) })
}

// setInfo makes a connected framework a client of the allocator in each of its roles.
func (c *Cluster) setInfo(f *framework, info *mesos.FrameworkInfo, suppressed []string) {
	f.info = *info
	roles := rolesOf(info)
	for o := range f.offers {
		if !slices.Contains(roles, o.client.role) {
			c.rescind(o)
		}
	}
	c.allocator.dropClients(f)
	for _, role := range roles {
		if f.clients[role] == nil {
			f.clients[role] = &client{framework: f, role: role}
		}
		f.clients[role].suppressed = slices.Contains(suppressed, role)
		c.allocator.clients = append(c.allocator.clients, f.clients[role])
	}
	c.reconsiderIdle()
}

func (c *Cluster) updateFramework(f *framework, call *scheduler.Call_UpdateFramework) *wire.Answer {
	info := &call.FrameworkInfo
	err := c.admit(f, info, call.SuppressedRoles)
	if info.User != f.info.User || info.GetCheckpoint() != f.info.GetCheckpoint() {
		err = wire.Refusef("Updating 'FrameworkInfo.user' or 'FrameworkInfo.checkpoint' is unsupported")
	}
	if err != nil {
		return wire.BadRequest("Supplied FrameworkInfo is not valid: %v", err)
	}
	c.setInfo(f, info, call.SuppressedRoles)
	return &wire.Answer{Status: http.StatusOK}
}

// streamEnded starts the failover timeout, unless the stream has been replaced.
func (c *Cluster) streamEnded(sub *subscription) {
	if f := sub.framework; f != nil && f.sub == sub {
		c.log.Info("framework disconnected", "framework", f.id)
		c.disconnect(f)
		f.failover = c.timers.after(seconds(f.info.GetFailoverTimeout()), func() { c.removeFramework(f) })
	}
}

// disconnect ends a framework's stream, voids its offers and clears its filters.
func (c *Cluster) disconnect(f *framework) {
	if f.sub == nil {
		return
	}
	f.sub.stream.Close()
	c.timers.cancel(f.sub.heartbeat)
	f.sub = nil
	c.allocator.dropClients(f)
	for _, client := range f.clients {
		client.epoch++
	}
	for o := range f.offers {
		c.withdraw(o)
	}
	for _, inverse := range f.inverse {
		c.dropInverseOffer(inverse)
	}
}

// removeFramework kills a framework's tasks, and like Mesos tells it nothing.
func (c *Cluster) removeFramework(f *framework) {
	c.log.Info("framework removed", "framework", f.id)
	c.disconnect(f)
	c.timers.cancel(f.failover)
	for _, t := range f.tasks {
		c.terminate(t, defaultKillGrace)
		c.forget(t)
	}
	for _, e := range f.executors {
		c.shutDownExecutor(e)
	}
	delete(c.frameworks, f.id)
	c.removed = append(c.removed[max(0, len(c.removed)-rememberedRemovals+1):], f.id)
}

func (c *Cluster) sortedFrameworks() []*framework {
	return slices.SortedFunc(maps.Values(c.frameworks), func(a, b *framework) int { return cmp.Compare(a.id, b.id) })
}
