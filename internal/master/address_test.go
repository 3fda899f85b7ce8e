package master

import (
	"crypto/tls"
	"net/url"
	"slices"
	"strings"
	"testing"
)

var goodAddresses = map[string]string{
	"m1":                               "m1:5050",
	"\ufeff M1.Example:05051\r\n":      "m1.example:5051",
	"b:2, a:1,b:2,":                    "a:1,b:2",
	"master@10.0.0.1:5050":             "10.0.0.1:5050",
	"HTTP://m1:5050/api/v1/scheduler/": "m1:5050",
	"http://m1:5050/#/frameworks":      "m1:5050",
	"a,https://b/":                     "https://a:5050,https://b:5050",
	"https://dcos/mesos/":              "https://dcos:443/mesos",
	"http://b/x/Y/master/api/v1/scheduler,http://a:81/x/Y#/": "http://a:81/x/Y,http://b:80/x/Y",
	"::1":                                "[::1]:5050",
	"[0::1]":                             "[::1]:5050",
	"[fe80::1%eth0]:7":                   "[fe80::1%eth0]:7",
	"zk://z2,z1:2182/mesos/":             "zk://z1:2182,z2:2181/mesos",
	"ZK://z1":                            "zk://z1:2181/",
	"zk://me:hunter2@,%41@z1:2181/Mesos": "zk://z1:2181/Mesos",
}

var badAddresses = map[string]string{
	"":                           "names no host",
	" , ":                        "names no host",
	":5050":                      "host name",
	"a b":                        "host name",
	"m1:":                        "port",
	"m1:0":                       "port",
	"m1:65536":                   "port",
	"m1:1:2":                     "IPv6",
	"ftp://m1":                   "scheme",
	"m1,zk://z1/mesos":           "scheme",
	"http://a,https://b":         "mixes",
	"http://m1/master/state":     "/api/v1/scheduler",
	"http://m1/?secret=hunter2":  "path",
	"http://me:hunter2@m1":       "--secret-file",
	"http://me:hunter2,x@m1":     "port",
	"z1:2181/mesos":              "zk://",
	"https://a/mesos,https://b":  "same path",
	"https://a/my mesos":         "path",
	"zk://":                      "host name",
	"zk://hunter2@z1/mesos":      "user:password",
	"zk://me:1/hunter2@z1/mesos": "slash",
	"zk://me:hunter2@z1:x/mesos": "port",
	"zk://z1/a\x1b[2J":           "control character",
}

func TestAddressForms(t *testing.T) {
	for text, want := range goodAddresses {
		if got := newClient(t, Config{Address: text}).String(); got != want {
			t.Errorf("%q is read as %q, want %q", text, got, want)
		}
	}
}

func TestBadAddressNamesTheCauseAndNoSecret(t *testing.T) {
	for text, cause := range badAddresses {
		_, err := New(Config{Address: text})
		if err == nil {
			t.Errorf("%q was accepted", text)
			continue
		}
		message, _, _ := strings.Cut(err.Error(), "; write")
		if !strings.Contains(message, cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %q, want %q and no secret", text, err, cause)
		}
	}
}

func TestTLSDecidesTheSchemeOfBareAddresses(t *testing.T) {
	for text, want := range map[string]string{"m1": "https", "zk://z1/mesos": "https", "http://m1": "http"} {
		if got := newClient(t, Config{Address: text, TLS: &tls.Config{}}).address.scheme; got != want {
			t.Errorf("%q uses %s, want %s", text, got, want)
		}
	}
}

func TestUnusableCredentials(t *testing.T) {
	_, err := New(Config{Address: "m1", Secret: "s"})
	wantError(t, err, "--principal")
	_, err = New(Config{Address: "m1", Principal: "a:b", Secret: "s"})
	wantError(t, err, "colon")
}

func FuzzAddress(f *testing.F) {
	for text := range goodAddresses {
		f.Add(text)
	}
	for text := range badAddresses {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const secret = "Tr0ub4dor"
		if !strings.Contains(strings.ToLower(text), strings.ToLower(secret)) {
			for _, scheme := range []string{"zk://", "https://", ""} {
				a, err := parseAddress(scheme+"me:"+secret+"@"+text, false)
				shown := a.String()
				if err != nil {
					shown = err.Error()
				}
				if strings.Contains(strings.ToLower(shown), strings.ToLower(secret)) {
					t.Fatalf("the secret shows in %q", shown)
				}
			}
		}

		a, err := parseAddress(text, false)
		if err != nil {
			return
		}
		again, err := parseAddress(a.String(), false)
		if err != nil || again.String() != a.String() || len(a.hosts) == 0 {
			t.Fatalf("%q prints as %q, which is read as %q (%v)", text, a, again, err)
		}
		for _, host := range a.hosts {
			u, err := url.Parse((&url.URL{Scheme: a.scheme, Host: host}).String())
			if err != nil || u.Host != host || !slices.Contains(again.hosts, host) {
				t.Fatalf("%q gives the host %q, which does not survive a URL: %v", text, host, err)
			}
		}
	})
}
