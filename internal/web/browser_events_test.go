package web_test

import (
	"fmt"
	"strings"
)

func readEvents(b *tab) {
	b.submit(`{name: audited, command: sleep 600, resources: {cpus: 0.1}}`)
	b.open("/jobs/audited")
	b.expect("#events tbody tr", `admin submitted$`)
	b.press("#cancel")
	b.press("#confirm-cancel .danger")
	b.comeToExpect("#events tbody tr", `ended as cancelled: admin asked for it \| .* admin cancelled \| .* admin submitted$`)
	b.expect("#stopped", "cancelled on request by admin")
	b.follow("#all-events")
	b.expect("#events tbody td:nth-child(3)", `^audited #\d+ \| audited #\d+ \| audited #\d+$`)

	// Schedules make many events and start nothing.
	var schedules []string
	for i := range 30 {
		schedules = append(schedules, fmt.Sprintf(`{name: filler-%d, schedule: "@yearly", command: "true"}`, i))
	}
	b.submit(strings.Join(schedules, "\n---\n"))
	b.open("/events")
	b.expect("#events tbody tr:first-child", "admin filler-29 submitted the schedule")
	first := b.textsOf("#events tbody tr")
	b.follow("#next-page")
	b.expect("#events tbody tr:first-child", fmt.Sprintf("filler-%d ", 29-len(first)))
	b.follow("#previous-page")
	b.expect("#events tbody tr:first-child", "filler-29 ")
	b.open("/events?job=%3Cb%3Enobody")
	b.expect("#events h2, #events h3", `^Of <b>nobody \| No events$`)
	b.expectQuietConsole()
}
