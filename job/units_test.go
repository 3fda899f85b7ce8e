package job

import (
	"strconv"
	"testing"
	"time"
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]float64{
		"512": 512, "512 MB": 512, "512Mi": 512, "512m": 512, "512\u00a0MiB": 512, "1.5g": 1536, " 1GiB ": 1024, "1GB": 1024,
		".5T": 1 << 19, "512k": 0.5, "1048576B": 1, "1e3": 1000, "0": 0,
	} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("ParseSize(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "not a size", "-1": "not a size", "1,5G": "not a size", "inf": "not a size", "1 000": "not a size",
		"1 Gbit": "unknown unit", "2147483648": "no unit is MiB", "1e999": "over the limit",
	} {
		_, err := ParseSize(text)
		wantError(t, err, want)
	}
}

func FuzzParseSize(f *testing.F) {
	for _, seed := range []string{"512", "1.5g", "512 MB", "1e-320b", "1pib"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		mib, err := ParseSize(text)
		if err != nil {
			return
		}
		again, err := ParseSize(strconv.FormatFloat(mib, 'g', -1, 64) + "MiB")
		if err != nil || again != mib || mib < 0 || mib > maxSizeMiB {
			t.Errorf("%q is %v MiB, which reads back as %v, %v", text, mib, again, err)
		}
	})
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0s", "90s": "1m30s", "10M": "10m", "10 min": "10m", "1h 30m": "1h30m", "1.5 days": "36h", "1w": "168h", "250ms": "250ms", "1h10s": "1h0m10s",
	} {
		if got, err := ParseDuration(text); got.String() != want || err != nil {
			t.Errorf("ParseDuration(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "not a duration", "-1s": "not a duration", "30": "no unit", "1h30": "no unit", "1mo": "unknown unit",
		"999999999999h": "over the limit", "2000000w": "over the limit", "3000d3000d": "over the limit",
	} {
		_, err := ParseDuration(text)
		wantError(t, err, want)
	}
}

func FuzzDuration(f *testing.F) {
	for _, seed := range []time.Duration{0, 1, 1500, time.Minute, 10 * time.Hour, time.Duration(maxDuration) - 1} {
		f.Add(uint64(seed))
	}
	f.Fuzz(func(t *testing.T, nanoseconds uint64) {
		want := Duration(nanoseconds % uint64(maxDuration+1))
		if got, err := ParseDuration(want.String()); got != want || err != nil {
			t.Errorf("%v reads back as %v, %v", want, got, err)
		}
	})
}

func TestParseConstraint(t *testing.T) {
	for text, want := range map[string]Constraint{
		"rack == a":              {"rack", Equal, []string{"a"}},
		" rack==1.10 ":           {"rack", Equal, []string{"1.10"}},
		`gpu != 'Tesla ''T4'''`:  {"gpu", NotEqual, []string{"Tesla 'T4'"}},
		"rack in a,b":            {"rack", In, []string{"a", "b"}},
		`rack IN [a, "b, c"]`:    {"rack", In, []string{"a", "b, c"}},
		"rack in(a)":             {"rack", In, []string{"a"}},
		`Hostname =~ [ab]\d{1,}`: {"hostname", Matches, []string{`[ab]\d{1,}`}},
		`hostname =~ "n\d+"`:     {"hostname", Matches, []string{`n\d+`}},
		"UNIQUE hostname":        {"hostname", Unique, nil},
		"unique == yes":          {"unique", Equal, []string{"yes"}},
	} {
		got, err := ParseConstraint(text)
		equal(t, err, nil)
		equal(t, got, want)
	}
	for text, want := range map[string]string{
		"": "write one such as", "rack = a": "write one such as", "rack:LIKE:a": "write one such as", "rack inside": "write one such as",
		"rack === a": "missing", "rack in []": "missing", `rack == "a`: "badly quoted", `rack == ""`: "is empty",
		"rack == a, b": "use in", "rack == a and zone == b": "one test", "rack in a b": "unexpected",
		"rack =~ a)|(b": "parsing regexp", `rack =~ \Qa`: "parsing regexp",
	} {
		_, err := ParseConstraint(text)
		wantError(t, err, want)
	}
}

func FuzzParseConstraint(f *testing.F) {
	for _, seed := range []string{"rack == a", `rack in [a, "b ""c"]`, `a =~ ' x"'`, "unique in", "a != '['"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := ParseConstraint(text)
		if err != nil {
			return
		}
		got, err := ParseConstraint(want.String())
		equal(t, err, nil)
		equal(t, got, want)
	})
}
