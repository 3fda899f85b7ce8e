// Package caller carries the user who asks for something, from the server's doors to the scheduler.
package caller

import (
	"context"

	"example.com/mesos-scheduler/internal/record"
)

// Caller is a user who has proved who they are.
type Caller struct {
	Name  string
	Admin bool
}

type key struct{}

// With returns a context in which a user asks.
func With(ctx context.Context, who Caller) context.Context { return context.WithValue(ctx, key{}, who) }

// From returns who asks. In `run`, and in a program that embeds the scheduler, that is the first admin.
func From(ctx context.Context) Caller {
	if who, ok := ctx.Value(key{}).(Caller); ok {
		return who
	}
	return Caller{Name: record.FirstAdmin, Admin: true}
}

// MayActFor reports whether the caller may read and change what an owner has.
func (c Caller) MayActFor(owner string) bool { return c.Admin || c.Name == owner }
