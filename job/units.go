package job

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const decimalPattern = `\d+\.?\d*|\.\d+`

var (
	sizeSyntax   = regexp.MustCompile(`^((?:` + decimalPattern + `)(?:e[+-]?\d+)?)\s*([a-z]*)$`)
	sizeUnit     = regexp.MustCompile(`^(?:b|[kmgtp]i?b?)$`)
	durationTerm = regexp.MustCompile(`^(` + decimalPattern + `)\s*([a-zµμ]*)\s*`)
)

// ParseSize reads a size such as "512", "1.5g" or "2 GiB", and returns it in
// MiB. As in Mesos, every unit is a power of 1024 and a bare number is MiB.
func ParseSize(text string) (mib float64, err error) {
	m := sizeSyntax.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), " ")))
	if m == nil {
		return 0, fmt.Errorf("%s is not a size: write a number that is not negative and a unit, such as 512MiB or 1.5GiB", quote(text))
	}
	unit := m[2]
	if unit == "" {
		unit = "m"
	}
	if !sizeUnit.MatchString(unit) {
		return 0, fmt.Errorf("%s has an unknown unit: use KiB, MiB, GiB or TiB", quote(text))
	}
	number, err := strconv.ParseFloat(m[1], 64)
	mib = math.Ldexp(number, 10*strings.IndexByte("bkmgtp", unit[0])-20)
	if err != nil || mib > maxSizeMiB {
		return 0, fmt.Errorf("%s is over the limit of 1 PiB (a number with no unit is MiB)", quote(text))
	}
	return mib, nil
}

// Duration is a time.Duration that reads and prints as text, such as "10m".
type Duration time.Duration

// ParseDuration reads a duration such as "90s", "1h30m", "2 days" or "10 min".
// Only zero may go without a unit.
func ParseDuration(text string) (Duration, error) {
	rest := strings.ToLower(strings.Join(strings.Fields(text), " "))
	if rest == "0" {
		return 0, nil
	}
	var total Duration
	for {
		m := durationTerm.FindStringSubmatch(rest)
		if m == nil {
			return 0, fmt.Errorf("%s is not a duration: write a number that is not negative and a unit, such as 30s, 10m or 1h30m", quote(text))
		}
		if m[2] == "" {
			return 0, fmt.Errorf("%s has no unit: add ms, s, m, h or d, as in 30s or 10m", quote(text))
		}
		unit, times := durationUnit(m[2])
		if unit == "" {
			return 0, fmt.Errorf("%s has an unknown unit: use ms, s, m, h or d", quote(text))
		}
		term, err := time.ParseDuration(m[1] + unit)
		if err != nil || Duration(term) > (maxDuration-total)/times {
			return 0, fmt.Errorf("%s is over the limit of 10 years", quote(text))
		}
		total += Duration(term) * times
		if rest = rest[len(m[0]):]; rest == "" {
			return total, nil
		}
	}
}

// durationUnit gives a spelling of a unit as a multiple of one that package time knows.
func durationUnit(spelling string) (unit string, times Duration) {
	switch spelling {
	case "ns", "us", "µs", "μs", "ms":
		return spelling, 1
	case "s", "sec", "secs", "second", "seconds":
		return "s", 1
	case "m", "min", "mins", "minute", "minutes":
		return "m", 1
	case "h", "hr", "hrs", "hour", "hours":
		return "h", 1
	case "d", "day", "days":
		return "h", 24
	case "w", "week", "weeks":
		return "h", 7 * 24
	}
	return "", 0
}

// String is that of time.Duration without the zeros at its end: "10m", not "10m0s".
func (d Duration) String() string {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText returns the text of String.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads text as ParseDuration does.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDuration(string(text))
	return err
}
