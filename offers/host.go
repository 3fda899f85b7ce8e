package offers

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
)

// Host is what an offer says of its agent, apart from resources.
type Host struct {
	Hostname   string
	Attributes []mesos.Attribute
	// Maintenance is the agent's announced downtime, if any.
	Maintenance *mesos.Unavailability
}

// HostOf reads the host from an offer.
func HostOf(offer *mesos.Offer) Host {
	return Host{Hostname: offer.Hostname, Attributes: offer.Attributes, Maintenance: offer.Unavailability}
}

// Field returns "hostname" or an attribute as text, spelt as on the agent's command line.
func (h *Host) Field(name string) (value string, ok bool) {
	if attribute := h.attribute(name); attribute != nil {
		return attributeText(attribute), true
	}
	if name == "hostname" {
		return h.Hostname, true
	}
	return "", false
}

func (h *Host) attribute(name string) *mesos.Attribute {
	for i := range h.Attributes {
		if h.Attributes[i].Name == name && name != "hostname" {
			return &h.Attributes[i]
		}
	}
	return nil
}

// equals compares a numeric attribute by value, since Mesos forgets whether the
// operator wrote 2, 2.0 or 02. A range attribute equals each number in it.
func (h *Host) equals(field, want string) bool {
	if attribute := h.attribute(field); attribute != nil && attribute.Text == nil {
		if number, err := strconv.ParseFloat(want, 64); err == nil {
			return holdsNumber(attribute, number)
		}
	}
	value, ok := h.Field(field)
	return ok && value == want
}

func holdsNumber(attribute *mesos.Attribute, number float64) bool {
	for _, r := range attribute.GetRanges().GetRange() {
		if float64(r.Begin) <= number && number <= float64(r.End) {
			return true
		}
	}
	return attribute.Scalar != nil && attribute.Scalar.Value == number
}

func attributeText(attribute *mesos.Attribute) string {
	switch {
	case attribute.Scalar != nil:
		return strconv.FormatFloat(attribute.Scalar.Value, 'f', -1, 64)
	case attribute.Ranges != nil:
		var ranges []string
		for _, r := range attribute.Ranges.Range {
			ranges = append(ranges, fmt.Sprintf("%d-%d", r.Begin, r.End))
		}
		return "[" + strings.Join(ranges, ",") + "]"
	case attribute.Set != nil:
		return "{" + strings.Join(attribute.Set.Item, ",") + "}"
	}
	return attribute.GetText().GetValue()
}

// downWithin reports whether maintenance overlaps the span that starts now.
func (h *Host) downWithin(now time.Time, span time.Duration) bool {
	if h.Maintenance == nil {
		return false
	}
	start := time.Unix(0, h.Maintenance.Start.Nanoseconds)
	if length := h.Maintenance.Duration; length != nil && now.After(start.Add(time.Duration(length.Nanoseconds))) {
		return false
	}
	return !start.After(now.Add(span))
}
