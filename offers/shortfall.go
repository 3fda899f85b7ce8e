package offers

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
)

// Shortfall works out, for a person, why a need fits none of some offers.
type Shortfall struct {
	need     *Need
	now      time.Time
	ruledOut map[string]int
	// ofAgents is set if the amounts are all that agents have, not what they offer now.
	ofAgents bool
	// values has, by cause, what the agents that a constraint rules out have in its field.
	values map[string]*fieldValues
	// Of the offers that were not ruled out:
	offers       int
	largest      Resources
	largestPorts int
	fits         bool
}

// Shortfall starts an explanation. Give it every offer, then call String.
func (n *Need) Shortfall(now time.Time) *Shortfall {
	return &Shortfall{need: n, now: now, ruledOut: map[string]int{}, values: map[string]*fieldValues{}}
}

// AgentShortfall starts an explanation of why a need could never fit. Give it all
// that each agent has. It leaves out maintenance, which passes.
func (n *Need) AgentShortfall() *Shortfall {
	s := n.Shortfall(time.Time{})
	s.ofAgents = true
	return s
}

// Add records an offer.
func (s *Shortfall) Add(host *Host, free Resources, ports int) {
	if broken := s.need.brokenRule(host); broken != nil {
		cause := fmt.Sprintf("the constraint %q", broken.Constraint)
		s.RuleOut(cause)
		if s.values[cause] == nil {
			s.values[cause] = &fieldValues{field: broken.Field, seen: map[string]bool{}}
		}
		s.values[cause].add(host)
		return
	}
	if !s.ofAgents && host.downWithin(s.now, s.need.timeout) {
		s.RuleOut("announced maintenance")
		return
	}
	s.offers++
	s.largest, s.largestPorts = s.largest.Max(free), max(s.largestPorts, ports)
	s.fits = s.fits || s.need.Fits(free, ports)
}

// RuleOut records an offer that the caller rejects. The cause reads on with "rules out 3 agents".
func (s *Shortfall) RuleOut(cause string) { s.ruledOut[cause]++ }

// String returns the explanation, or "" if there was no offer or one of them fits.
func (s *Shortfall) String() string {
	if s.fits {
		return ""
	}
	var clauses []string
	if s.offers > 0 {
		clauses = append(clauses, s.tooSmall())
	}
	for _, cause := range slices.Sorted(maps.Keys(s.ruledOut)) {
		clause := cause + " rules out " + plural(Amount(s.ruledOut[cause])*unit, "agent")
		if values := s.values[cause]; values != nil {
			clause += ", with " + values.String()
		}
		clauses = append(clauses, clause)
	}
	return strings.Join(clauses, "; ")
}

func (s *Shortfall) tooSmall() string {
	need := s.need.Resources
	var all, needs, had []string
	for _, kind := range []struct {
		need, had Amount
		text      func(Amount) string
		suffix    string
	}{
		{need.GPUs, s.largest.GPUs, func(a Amount) string { return plural(a, "GPU") }, ""},
		{need.CPUs, s.largest.CPUs, func(a Amount) string { return plural(a, "CPU") }, ""},
		{need.Mem, s.largest.Mem, size, " of memory"},
		{need.Disk, s.largest.Disk, size, " of disk"},
		{Amount(s.need.Ports) * unit, Amount(s.largestPorts) * unit, func(a Amount) string { return plural(a, "port") }, ""},
	} {
		if kind.need > 0 {
			all = append(all, kind.text(kind.need)+kind.suffix)
		}
		if kind.need > kind.had {
			needs, had = append(needs, kind.text(kind.need)+kind.suffix), append(had, kind.text(kind.had))
		}
	}
	switch {
	case s.ofAgents && len(needs) == 0:
		return fmt.Sprintf("needs %s on one agent; none has all of that", strings.Join(all, " and "))
	case s.ofAgents && len(s.ruledOut) > 0:
		return fmt.Sprintf("needs %s; the largest agent that is allowed has %s", strings.Join(needs, " and "), strings.Join(had, " and "))
	case s.ofAgents && s.offers == 1:
		return fmt.Sprintf("needs %s; the agent has %s", strings.Join(needs, " and "), strings.Join(had, " and "))
	case s.ofAgents:
		return fmt.Sprintf("needs %s; the largest agent has %s", strings.Join(needs, " and "), strings.Join(had, " and "))
	case len(needs) == 0:
		return fmt.Sprintf("needs %s on one agent; none of %d offers had all of that", strings.Join(all, " and "), s.offers)
	}
	offer := fmt.Sprintf("the largest of %d offers", s.offers)
	if s.offers == 1 {
		offer = "the offer"
	}
	return fmt.Sprintf("needs %s; %s had %s", strings.Join(needs, " and "), offer, strings.Join(had, " and "))
}

// fieldValues collects what some agents have in one field.
type fieldValues struct {
	field   string
	seen    map[string]bool
	missing bool
}

func (f *fieldValues) add(host *Host) {
	if value, ok := host.Field(f.field); ok {
		f.seen[value] = true
	} else {
		f.missing = true
	}
}

// String reads "rack a, b or no rack".
func (f *fieldValues) String() string {
	const named = 8
	if len(f.seen) == 0 {
		return "no " + f.field
	}
	values := slices.Sorted(maps.Keys(f.seen))
	if len(values) > named+1 {
		values = append(values[:named], fmt.Sprintf("%d others", len(values)-named))
	}
	if f.missing {
		values = append(values, "no "+f.field)
	}
	return f.field + " " + english.WordSeries(values, "or")
}

func plural(count Amount, noun string) string {
	if count == unit {
		return "1 " + noun
	}
	return count.String() + " " + noun + "s"
}

// size rounds down, so that a near miss never reads as enough.
func size(mib Amount) string {
	if mib < 1024*unit {
		return mib.String() + " MiB"
	}
	return AmountOf(math.Floor(mib.Float()/1024*100)/100).String() + " GiB"
}
