package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // so that zones are known on any machine

	"go.yaml.in/yaml/v3"
)

var (
	// intervalSyntax is ISO 8601's repeating interval: how often, from when, and how far apart.
	intervalSyntax = regexp.MustCompile(`^R(-?\d*)/([^/]*)/(P.*)$`)
	periodSyntax   = regexp.MustCompile(`^P(?:(\d{1,4})Y)?(?:(\d{1,4})M)?(?:(\d{1,4})W)?(?:(\d{1,4})D)?(?:T(?:(\d{1,5})H)?(?:(\d{1,7})M)?(?:(\d{1,9})S)?)?$`)
)

const day = 24 * time.Hour

// period is a number of months, or else a length of time.
type period struct {
	months int
	length time.Duration
}

func parsePeriod(written string) (p period, ok bool) {
	parts := periodSyntax.FindStringSubmatch(written)
	if parts == nil {
		return p, false
	}
	var n [7]int
	for i := range n {
		n[i], _ = strconv.Atoi(parts[i+1]) // a part that is missing counts as 0
	}
	p.months = 12*n[0] + n[1]
	p.length = time.Duration(7*n[2]+n[3])*day + time.Duration(n[4])*time.Hour + time.Duration(n[5])*time.Minute + time.Duration(n[6])*time.Second
	return p, (p.months == 0) != (p.length == 0)
}

// parseStart reads the time as written in the zone, if there is one, as Chronos does. Otherwise it is in UTC.
func parseStart(written string, zone *time.Location) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, written); err == nil && zone == nil {
			return t.UTC(), true
		} else if err == nil {
			return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone), true
		}
	}
	return time.Time{}, false
}

// javaZones are the short names that Java knows and the zone database does not.
var javaZones = map[string]string{"PST": "America/Los_Angeles", "CST": "America/Chicago", "JST": "Asia/Tokyo", "IST": "Asia/Kolkata",
	"CTT": "Asia/Shanghai", "ECT": "Europe/Paris", "AET": "Australia/Sydney", "BET": "America/Sao_Paulo"} //nolint:misspell // Java's names

var offsetZone = regexp.MustCompile(`^(?:GMT|UTC)([+-])0?(\d{1,2})(?::?00)?$`)

// zone returns nil if none is named, or if the name is not known.
func (d *draft) zone(name string) *time.Location {
	if name == "" {
		return nil
	}
	known := cmp.Or(javaZones[name], name)
	if offset := offsetZone.FindStringSubmatch(name); offset != nil { // the database has the opposite sign
		known = "Etc/GMT" + map[string]string{"+": "-", "-": "+"}[offset[1]] + offset[2]
	}
	zone, err := time.LoadLocation(known)
	if err != nil || known == "Local" {
		d.differs("the zone %q is not known, so the schedule is in UTC", name)
		return nil
	}
	return zone
}

func (c *conversion) setChronosSchedule(d *draft, object *value) {
	written, zone := strings.ToUpper(strings.TrimSpace(object.get("schedule").text())), d.zone(object.get("scheduleTimeZone").text())
	// A run that could not start within epsilon was not made up for.
	skipMissed := object.get("epsilon").take()
	if written == "" {
		if len(d.parents) == 0 {
			d.note("it has no schedule, so it runs once, when it is submitted")
		} else if skipMissed {
			d.leaveOut(object, "epsilon")
		}
		return
	}
	parts := append(intervalSyntax.FindStringSubmatch(written), "", "", "", "")
	repeats, startText := parts[1], parts[2]
	every, periodOK := parsePeriod(parts[3])
	start, startOK := parseStart(startText, zone)
	if start.After(c.now) {
		d.differs("it does not wait for its start, %s; submit it then", startText)
	}
	switch {
	case repeats == "1":
		d.note("it has no schedule, since it was to run once; it runs when it is submitted")
		return
	case !periodOK || (!startOK && startText != ""):
		d.keys["schedule"] = text(written) // which keeps the job from being submitted as one that runs at once
		d.differs("the schedule cannot be read as R/start/period, with a period of months or of a fixed length")
		return
	case repeats != "" && repeats != "-1":
		d.differs("it was to run %s more times, but a schedule goes on until it is deleted", repeats)
	}
	cron := every.cron(start)
	switch {
	case every.months == 0 && (cron == "" || startText == ""):
		if cron, zone = "@every "+shortDuration(every.length), nil; startText != "" {
			d.note("its firings are counted from its submission, not from %s", startText)
		}
	case cron == "":
		cron = fmt.Sprintf("@every %dh", every.months*730)
		d.differs("no cron expression repeats every %d months, so a month counts as 730 hours", every.months)
	case every.months > 0 && start.Day() > 28:
		d.differs("it does not fire in months that have no day %d", start.Day())
	}
	d.keys["schedule"] = schedule(cron, zone, "", skipMissed)
}

// cron returns the expression that fires at start and after each period, or "" if there is none.
func (p period) cron(start time.Time) string {
	minute, hour := start.Minute(), start.Hour()
	if start.IsZero() {
		start = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	switch {
	case p.months > 0 && 12%p.months == 0:
		return fmt.Sprintf("%d %d %d %s *", minute, hour, start.Day(), steps(int(start.Month()), p.months, 1, 12))
	case p.months > 0 || p.length%time.Minute != 0:
	case p.length < time.Hour && time.Hour%p.length == 0:
		return steps(minute, int(p.length/time.Minute), 0, 59) + " * * * *"
	case p.length%time.Hour == 0 && day%p.length == 0:
		return fmt.Sprintf("%d %s * * *", minute, steps(hour, int(p.length/time.Hour), 0, 23))
	case p.length == 7*day:
		return fmt.Sprintf("%d %d * * %s", minute, hour, strings.ToLower(start.Weekday().String()[:3]))
	}
	return ""
}

// steps writes a field whose values are step apart and include one.
func steps(one, step, first, last int) string {
	from := first + (one-first)%step
	switch {
	case step == 1:
		return "*"
	case from+step > last:
		return strconv.Itoa(from)
	case from == first:
		return fmt.Sprintf("*/%d", step)
	}
	return fmt.Sprintf("%d-%d/%d", from, last, step)
}

func schedule(cron string, zone *time.Location, overlap string, skipMissed bool) *yaml.Node {
	node := mapping(entry{"cron", text(cron)})
	if zone != nil && zone.String() != "UTC" {
		put(node, "zone", text(zone.String()))
	}
	put(node, "overlap", textIfAny(overlap))
	if skipMissed {
		put(node, "missed", text("skip"))
	}
	if len(node.Content) == 2 {
		return text(cron)
	}
	return node
}
