package offers

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// Shortfall works out, for a person, why a need fits none of some offers.
type Shortfall struct {
	need     *Need
	now      time.Time
	ruledOut map[string]int
	// Of the offers that were not ruled out:
	offers       int
	largest      Resources
	largestPorts int
	fits         bool
}

// Shortfall starts an explanation. Give it every offer, then call String.
func (n *Need) Shortfall(now time.Time) *Shortfall {
	return &Shortfall{need: n, now: now, ruledOut: map[string]int{}}
}

// Add records an offer.
func (s *Shortfall) Add(host *Host, free Resources, ports int) {
	if broken := s.need.brokenRule(host); broken != nil {
		s.RuleOut(fmt.Sprintf("the constraint %q", broken.Constraint))
		return
	}
	if host.downWithin(s.now, s.need.timeout) {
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
		clauses = append(clauses, cause+" rules out "+plural(Amount(s.ruledOut[cause])*unit, "agent"))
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
	if len(needs) == 0 {
		return fmt.Sprintf("needs %s on one agent; none of %d offers had all of that", strings.Join(all, " and "), s.offers)
	}
	offer := fmt.Sprintf("the largest of %d offers", s.offers)
	if s.offers == 1 {
		offer = "the offer"
	}
	return fmt.Sprintf("needs %s; %s had %s", strings.Join(needs, " and "), offer, strings.Join(had, " and "))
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
