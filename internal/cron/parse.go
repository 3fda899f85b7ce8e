// Package cron reads crontab expressions, and says when they are due in a time zone.
//
// The library reads the fields and searches the calendar, always in UTC. What
// happens when a zone's clocks change is decided here, since the library gives
// both of a time that is repeated.
package cron

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // for machines that have no zone files

	crontab "github.com/netresearch/go-cron"
)

// asCrontab turns on what crontab does and the library by default does not.
const asCrontab = crontab.Minute | crontab.Hour | crontab.Dom | crontab.Month | crontab.Dow |
	crontab.DowOrDom | crontab.StepWildcard | crontab.LenientSteps

// searchYears covers the longest wait for a date on a given weekday: 40 years, for a 29th of February.
const searchYears = 41

var (
	fieldSyntax = regexp.MustCompile(`^(?:(?:[*?]|\w+(?:-\w+)?)(?:/\d+)?(?:,|$))+$`)
	zoneSyntax  = regexp.MustCompile(`^[A-Z][\w+-]*(?:/[A-Z][\w+-]*){0,2}$`)
	word        = regexp.MustCompile(`[A-Za-z]+`)
)

// Parse reads five fields, or a word such as @daily.
func Parse(expression string, zone *time.Location) (Times, error) {
	fields := strings.Fields(word.ReplaceAllStringFunc(strings.ToLower(expression), abbreviate))
	switch {
	case len(fields) > 0 && strings.Contains(fields[0], "tz="):
		return nil, errors.New(`names a zone; write that as in {cron: "30 2 * * *", zone: Europe/Berlin}`)
	case len(fields) == 1 && fields[0][0] == '@':
		if fields = strings.Fields(spellOut(fields[0])); len(fields) == 0 {
			return nil, errors.New("is none of @hourly, @daily, @midnight, @weekly, @monthly, @yearly, @annually and @every 90s")
		}
	case len(fields) != 5:
		return nil, fmt.Errorf(`needs 5 fields (minute, hour, day of month, month, day of week) as in "30 2 * * *", and has %d`, len(fields))
	}
	parser := crontab.MustNewParser(asCrontab).WithMaxSearchYears(searchYears)
	parsed, err := parser.Parse("TZ=UTC " + strings.Join(fields, " "))
	for i, field := range fields {
		if !fieldSyntax.MatchString(field) || strings.HasSuffix(field, ",") || (err != nil && !readsAlone(parser, i, field)) {
			return nil, fmt.Errorf("has %q as its %s", field, fieldHelp(i))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	matches := parsed.(*crontab.SpecSchedule)
	if matches.Next(time.Unix(0, 0)).IsZero() {
		return nil, errors.New("never fires, since none of its months has such a day")
	}
	const allHours = 1<<24 - 1
	if matches.Hour&allHours == allHours {
		return everyHour{calendar{matches, zone}}, nil
	}
	return timesOfDay{calendar{matches, zone}}, nil
}

// abbreviate cuts the name of a month or a day to the three letters that the library knows.
func abbreviate(name string) string {
	for i := range 12 {
		if strings.EqualFold(name, time.Month(i+1).String()) || strings.EqualFold(name, time.Weekday(i%7).String()) {
			return name[:3]
		}
	}
	return name
}

func spellOut(shorthand string) string {
	return map[string]string{
		"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
		"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
	}[shorthand]
}

// readsAlone finds the field at fault, which the library's errors do not name.
func readsAlone(parser crontab.Parser, position int, field string) bool {
	fields := strings.Fields("* * * * *")
	fields[position] = field
	_, err := parser.Parse(strings.Join(fields, " "))
	return err == nil
}

func fieldHelp(position int) string {
	return [...]string{
		"minute, which takes 0 to 59", "hour, which takes 0 to 23", "day of month, which takes 1 to 31",
		"month, which takes 1 to 12 or jan to dec", "day of week, which takes 0 to 7 or sun to sat",
	}[position] + ", alone or as in *, 1-5, 1,3 or */2"
}

// LoadZone finds a zone by its IANA name. The empty name is UTC.
func LoadZone(name string) (*time.Location, error) {
	if name == "" {
		return time.UTC, nil
	}
	titled := word.ReplaceAllStringFunc(name, func(w string) string { return strings.ToUpper(w[:1]) + strings.ToLower(w[1:]) })
	for _, spelling := range []string{name, titled, strings.ToUpper(name)} {
		// The syntax keeps out what only this machine has, such as localtime.
		if zoneSyntax.MatchString(spelling) && spelling != "Local" {
			if zone, err := time.LoadLocation(spelling); err == nil {
				return zone, nil
			}
		}
	}
	return nil, errors.New("is not the name of a time zone, such as Europe/Berlin, America/New_York or UTC")
}
