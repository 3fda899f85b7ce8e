package events

import (
	"fmt"
	"strings"

	"example.com/mesos-scheduler/internal/plain"
	"example.com/mesos-scheduler/status"
)

// message is what the webhook posts. Chat tools show Text, and ignore the rest.
type message struct {
	Text  string       `json:"text"`
	Event status.Event `json:"event"`
	URL   string       `json:"url,omitempty"`
}

func messageOf(e status.Event, dashboardURL string) message {
	// In backquotes, the underscores of a name are no emphasis.
	m := message{Event: e, Text: fmt.Sprintf("`%s` (job %d of `%s`): %s", inert(e.Name), e.JobID, inert(e.Owner), inert(e.Text))}
	if dashboardURL != "" {
		m.URL = fmt.Sprintf("%s/jobs/%d", dashboardURL, e.JobID)
		m.Text += "\n" + m.URL
	}
	return m
}

// markup has look-alikes, since no way of escaping works in every chat tool.
var markup = strings.NewReplacer("<", "‹", ">", "›", "&", "＆", "[", "(", "]", ")", "`", "'")

// inert keeps a chat tool from taking text for markup, a link or a mention. It looks much the same.
func inert(text string) string {
	const zeroWidthSpace = "\u200b"
	var out strings.Builder
	joins := false
	for _, r := range markup.Replace(plain.Line(text)) {
		if joins && r != ' ' {
			out.WriteString(zeroWidthSpace)
		}
		out.WriteRune(r)
		joins = strings.ContainsRune(".:@#~", r) // these make a link, a mention, a channel or an emoji of what follows
	}
	return out.String()
}
