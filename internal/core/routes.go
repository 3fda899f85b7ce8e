package core

import (
	"cmp"
	"maps"
	"slices"

	"example.com/mesos-scheduler/internal/caller"
	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/job"
)

type ownedRoute struct {
	job.Route
	owner string
}

func (c *Core) putRoute(route job.Route, owner string) {
	c.routes[route.Model] = ownedRoute{route, cmp.Or(owner, record.FirstAdmin)}
}

// MayChangeRoute refuses a caller the route of another user.
func (c *Core) MayChangeRoute(who caller.Caller, model string) error {
	if route, found := c.routes[model]; found && !who.MayActFor(route.owner) {
		return Refuse(ErrForbidden, "the route for the model %q belongs to %s; only its owner or an admin may change it", model, route.owner)
	}
	return nil
}

func (r DeleteRoute) apply(c *Core) error {
	if _, ok := c.routes[r.Model]; !ok {
		return Refuse(ErrNotFound, "there is no route for the model %q", r.Model)
	}
	delete(c.routes, r.Model)
	c.effects.DirectoryChanged = true
	c.saveMeta()
	return nil
}

func (c *Core) sortedRoutes() []job.Route {
	var routes []job.Route
	for _, model := range slices.Sorted(maps.Keys(c.routes)) {
		routes = append(routes, c.routes[model].Route)
	}
	return routes
}

// routeOwners is by model, and leaves out the first admin.
func (c *Core) routeOwners() map[string]string {
	owners := map[string]string{}
	for model, route := range c.routes {
		if route.owner != record.FirstAdmin {
			owners[model] = route.owner
		}
	}
	return owners
}
