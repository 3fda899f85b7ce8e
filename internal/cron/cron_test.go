package cron_test

import (
	"archive/zip"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/cron"
)

const day = 24 * time.Hour

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestNextTimes(t *testing.T) {
	for _, c := range []struct{ expression, zone, after, want string }{
		{"*/15 9-17 * * MON-fri", "", "2030-01-04T17:30:00Z", "2030-01-04T17:45:00Z 2030-01-07T09:00:00Z"},
		{"0 4 * January,jul 7", "", "2030-01-27T04:00:00Z", "2030-07-07T04:00:00Z"},
		{"0 0 * * 5-7", "", "2030-01-04T00:00:00Z", "2030-01-05T00:00:00Z 2030-01-06T00:00:00Z 2030-01-11T00:00:00Z"},
		{"0 0 * * sat-sun", "", "2030-01-04T00:00:00Z", "2030-01-05T00:00:00Z 2030-01-06T00:00:00Z 2030-01-12T00:00:00Z"},
		{"0 0 13 * friday", "", "2030-01-10T00:00:00Z", "2030-01-11T00:00:00Z 2030-01-13T00:00:00Z 2030-01-18T00:00:00Z"},
		{"0 0 */2 * fri", "", "2030-01-01T00:00:00Z", "2030-01-11T00:00:00Z 2030-01-25T00:00:00Z"},
		{"0 0 30 2 mon", "", "2030-01-01T00:00:00Z", "2030-02-04T00:00:00Z"},
		{"*/60 * * * *", "", "2030-01-01T00:00:00.5Z", "2030-01-01T01:00:00Z"},
		{"0 0 29 2 *", "", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
		{"0 0 29 2 */7", "", "2088-03-01T00:00:00Z", "2128-02-29T00:00:00Z"},
		{"@Weekly", "asia/kolkata", "2030-01-01T00:00:00Z", "2030-01-06T00:00:00+05:30"},
		{"30 2 * * *", "Europe/Berlin", "2030-03-30T12:00:00Z", "2030-03-31T03:00:00+02:00 2030-04-01T02:30:00+02:00"},
		{"0,30 2,3 * * *", "Europe/Berlin", "2030-03-30T12:00:00Z", "2030-03-31T03:00:00+02:00 2030-03-31T03:30:00+02:00"},
		{"30 2 * * *", "Europe/Berlin", "2030-10-26T12:00:00Z", "2030-10-27T02:30:00+02:00 2030-10-28T02:30:00+01:00"},
		{"30 2 * * *", "Europe/Berlin", "2030-10-27T02:10:00+01:00", "2030-10-28T02:30:00+01:00"},
		{"30 * * * *", "Europe/Berlin", "2030-10-27T00:00:00Z", "2030-10-27T02:30:00+02:00 2030-10-27T02:30:00+01:00 2030-10-27T03:30:00+01:00"},
		{"30 * * * sat", "America/Santiago", "2030-04-06T23:45:00-03:00", "2030-04-06T23:30:00-04:00 2030-04-13T00:30:00-04:00"},
		{"30 23 * * *", "America/Nuuk", "2030-03-30T12:00:00Z", "2030-03-30T22:59:59-02:00 2030-03-31T23:30:00-01:00"},
	} {
		times, at := must(cron.Parse(c.expression, must(cron.LoadZone(c.zone)))), must(time.Parse(time.RFC3339, c.after))
		for want := range strings.FieldsSeq(c.want) {
			if at = times.Next(at); at.Format(time.RFC3339) != want {
				t.Errorf("%s in %q after %s: got %s, want %s", c.expression, c.zone, c.after, at.Format(time.RFC3339), want)
			}
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for expression, want := range map[string]string{
		"": "has 0", "0 0 2 * * *": "has 6", "60 * * * *": `"60" as its minute`, "* 24 * * *": "as its hour", ", * * * *": "as its minute",
		"1, * * * *": "as its minute", "*-5 * * * *": "as its minute", "*/0 * * * *": "as its minute", "* * 0 * *": "day of month", "* * L * *": "day of month",
		"* * * 13 *": "as its month", "* * * * 8": "day of week", "* * * * mon#2": "day of week", "H * * * *": "as its minute",
		"0 0 30 2 *": "never fires", "0 0 31 apr,jun */2": "never fires", "@reboot": "none of @hourly", "CRON_TZ=UTC 0 0 * * *": "names a zone",
	} {
		if _, err := cron.Parse(expression, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", expression, err, want)
		}
	}
	for _, name := range []string{"Local", "local", "localtime", "Europe", "Mars/Olympus", "../etc/passwd", "+02:00", "right/UTC"} {
		if _, err := cron.LoadZone(name); err == nil {
			t.Errorf("%q is taken for a zone", name)
		}
	}
}

func TestLatestAgreesWithCountingUp(t *testing.T) {
	zone := must(cron.LoadZone("Australia/Lord_Howe"))
	for _, times := range []cron.Times{cron.Every(7*time.Hour, zone), must(cron.Parse("*/20 * * * mon", zone)), must(cron.Parse("15 2 * * *", zone))} {
		first := times.Next(time.Date(2030, 3, 1, 0, 0, 0, 0, time.UTC))
		want := first
		for now := first; now.Year() == 2030; now = now.Add(31 * time.Hour) {
			for !times.Next(want).After(now) {
				want = times.Next(want)
			}
			if got := times.Latest(first, now); !got.Equal(want) {
				t.Fatalf("%T at %v: got %v, want %v", times, now, got, want)
			}
		}
	}
}

// allZones names those that are built into the binary.
func allZones(t *testing.T) (names []string) {
	root := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	archive := must(zip.OpenReader(filepath.Join(root, "lib", "time", "zoneinfo.zip")))
	defer archive.Close()
	for _, file := range archive.File {
		names = append(names, file.Name)
	}
	if len(names) < 500 {
		t.Fatalf("only %d zones", len(names))
	}
	return names
}

// TestClockChangesInEveryZone goes by what the zone's clocks show, and by nothing that the package works out.
func TestClockChangesInEveryZone(t *testing.T) {
	changes := 0
	for _, name := range allZones(t) {
		zone, err := cron.LoadZone(name)
		if err != nil {
			t.Fatalf("%s %v", name, err)
		}
		quarterly, daily := must(cron.Parse("*/15 * * * *", zone)), map[string]cron.Times{}
		for _, hour := range []int{22, 23, 0, 1, 2, 3, 4} { // every zone changes in these
			for _, minute := range []int{0, 15, 45} {
				daily[fmt.Sprintf("%02d:%02d", hour, minute)] = must(cron.Parse(fmt.Sprint(minute, hour, " * * *"), zone))
			}
		}
		// 2040 is a leap year, and past the end of the zones' tables, where a rule takes over.
		for _, noon := range slices.Concat(noonsBeforeChanges(2026, zone), noonsBeforeChanges(2027, zone), noonsBeforeChanges(2040, zone)) {
			changes++
			for at := noon; at.Before(noon.Add(day)); at = at.Add(15 * time.Minute) {
				if next := quarterly.Next(at); next.Sub(at) != 15*time.Minute {
					t.Fatalf("%s: the quarter after %v is %v", name, at, next)
				}
			}
			for timeOfDay, times := range daily {
				if err := checkDays(times, timeOfDay, noon); err != nil {
					t.Fatalf("%s at %s: %v", name, timeOfDay, err)
				}
			}
		}
	}
	if changes < 1000 {
		t.Errorf("only %d changes were tried", changes)
	}
}

func noonsBeforeChanges(year int, zone *time.Location) (noons []time.Time) {
	for noon := time.Date(year, 1, 1, 12, 0, 0, 0, zone); noon.Year() == year; noon = noon.Add(day) {
		if noon.Add(day).Format("15:04") != "12:00" {
			noons, noon = append(noons, noon), noon.AddDate(0, 0, 1)
		}
	}
	return noons
}

// checkDays wants one firing on each day around a change: at the time of day, or else beside the jump over it.
func checkDays(times cron.Times, timeOfDay string, noon time.Time) error {
	at := times.Next(noon.AddDate(0, 0, -1).Add(-12*time.Hour - time.Second))
	for days := -1; days <= 2; days++ {
		shown, before, after := at.Format("15:04"), at.Add(-time.Second).Format("15:04"), at.Add(time.Second).Format("15:04")
		jumpedOver := (before < timeOfDay && timeOfDay < shown) || (before == "23:59" && timeOfDay < shown) || (shown < timeOfDay && after == "00:00")
		switch {
		case at.Day() != noon.AddDate(0, 0, days).Day():
			return fmt.Errorf("the firing of day %d is at %v", noon.AddDate(0, 0, days).Day(), at)
		case shown != timeOfDay && !jumpedOver:
			return fmt.Errorf("it fires at %v", at)
		case at.Add(-time.Hour).Format("15:04") == shown:
			return fmt.Errorf("%v is the second time that the clocks show it", at)
		}
		at = times.Next(at)
	}
	return nil
}
