package core

import (
	"fmt"
	"reflect"
	"strings"

	"example.com/mesos-scheduler/internal/record"
	"example.com/mesos-scheduler/status"
)

// userEvent says how a user's record is about to change. It has no kind if it is not.
func (c *Core) userEvent(next record.User) record.Event {
	event := record.Event{Kind: status.EventUser}
	old := c.users[next.Name]
	if next.Removed {
		event.Text = "removed the user " + next.Name
		return event
	}
	if old == nil || old.Removed {
		if event.Text = "added the user " + next.Name; next.Admin {
			event.Text += ", an admin"
		}
		return event
	}
	var changes []string
	note := func(changed bool, format string, args ...any) {
		if changed {
			changes = append(changes, fmt.Sprintf(format, args...))
		}
	}
	note(next.TokenHash != old.TokenHash && next.TokenHash != "", "new token")
	note(next.TokenHash != old.TokenHash && next.TokenHash == "", "token revoked")
	note(next.Admin && !old.Admin, "now an admin")
	note(!next.Admin && old.Admin, "no longer an admin")
	note(next.UnixUser != old.UnixUser, "another Unix user")
	note(!reflect.DeepEqual(next.Quota, old.Quota), "another quota")
	note(next.MaxPriority != old.MaxPriority, "priority up to %d", next.MaxPriority)
	if next.Spent = old.Spent; reflect.DeepEqual(next, old.User) {
		return record.Event{}
	}
	event.Text = strings.TrimSuffix("changed the user "+next.Name+": "+strings.Join(changes, ", "), ": ")
	return event
}
