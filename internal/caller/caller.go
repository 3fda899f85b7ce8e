// Package caller carries the user who asks for something, from the server's doors to the scheduler.
package caller

import (
	"cmp"
	"context"

	"example.com/mesos-scheduler/internal/record"
)

// Caller is a user who has proved who they are.
type Caller struct {
	Name  string
	Admin bool
	// actsFor is the user for whom an admin submits, if that is another.
	actsFor string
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

// ActingFor returns a context in which the caller's plain names and submissions are an owner's. It grants no right.
func ActingFor(ctx context.Context, owner string) context.Context {
	who := From(ctx)
	who.actsFor = owner
	return With(ctx, who)
}

// Owner names the user whose jobs the caller's plain names mean, and who owns what the caller submits.
func (c Caller) Owner() string { return cmp.Or(c.actsFor, c.Name) }
