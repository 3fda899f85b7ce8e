package job

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
)

// storedSet is fullSet as a server gets it, with hashes in place of sources.
func storedSet() Set {
	set := fullSet("/")
	for _, f := range []*File{&set.Jobs[0].Files[0], &set.Jobs[0].Files[1], set.Jobs[1].Executor} {
		f.Source, f.SHA256 = "", strings.Repeat("ab", 32)
	}
	return set
}

func roundTrip(t *testing.T, set Set) (back Set) {
	t.Helper()
	data, err := json.Marshal(set)
	if err == nil {
		err = json.Unmarshal(data, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back
}

func TestNormalizedSetSurvivesJSONAndASecondPass(t *testing.T) {
	set := storedSet()
	set.Jobs = append(set.Jobs, Spec{
		Name: "empties", Command: Command{Shell: "x", Argv: []string{}}, Each: []string{}, Env: map[string]string{},
		Ports: []string{}, Resources: Resources{CPUs: 1.0 / 3}, Constraints: []Constraint{{"HOSTNAME", Unique, []string{}}},
	})
	equal(t, set.Normalize(), nil)
	equal(t, set.Jobs[3].Resources, Resources{CPUs: 0.333, MemMiB: 128})
	back := roundTrip(t, set)
	equal(t, back, set)
	equal(t, back.Jobs[3].Tasks(), 0)
	equal(t, back.Normalize(), nil)
	equal(t, back, set)
}

func TestNormalizeTrustsNothing(t *testing.T) {
	type change = func(batch, service *Spec)
	for want, spoil := range map[string]change{
		`job "": a job needs a name`:     func(b, _ *Spec) { b.Name = "" },
		"over the limit of 63":           func(b, _ *Spec) { b.Name = strings.Repeat("n", 64) },
		`"a\n" must start`:               func(b, _ *Spec) { b.Name = "a\n" },
		"not both":                       func(b, _ *Spec) { b.Command.Argv = []string{"x"} },
		"command holds a NUL":            func(_, s *Spec) { s.Command.Argv[1] = "\x00" },
		"count cannot go with each":      func(b, _ *Spec) { b.Count = 1 },
		"task 1 is not valid UTF-8":      func(b, _ *Spec) { b.Each[1] = "\xff" },
		"not NaN":                        func(b, _ *Spec) { b.Resources.CPUs = math.NaN() },
		"not +Inf MiB":                   func(b, _ *Spec) { b.Resources.MemMiB = math.Inf(1) },
		"resources.disk must be":         func(b, _ *Spec) { b.Resources.DiskMiB = -1 },
		"timeout must be from":           func(b, _ *Spec) { b.Timeout = -1 },
		`"a/../b" must stay inside`:      func(b, _ *Spec) { b.Files[0].Path = "a/../b" },
		`"/etc/x" must stay inside`:      func(b, _ *Spec) { b.Files[0].Path = "/etc/x" },
		`".." must stay inside`:          func(b, _ *Spec) { b.Files[2].URL, b.Files[2].Path = "http://h/%2e%2e", "" },
		`"a\x00" holds a NUL`:            func(b, _ *Spec) { b.Files[0].Path = "a\x00" },
		"no name in the sandbox":         func(b, _ *Spec) { b.Files[0].Path = "./" },
		"would land on stderr":           func(b, _ *Spec) { b.Files[0].Path = "./stderr/x" },
		"would land on stdout":           func(b, _ *Spec) { b.Files[2].Path = "logs/stdout.gz" },
		"would land on .archives":        func(b, _ *Spec) { b.Files[1].Path = ArchiveFolder },
		`where the file "bin" lands`:     func(b, _ *Spec) { b.Files[0].Path = "bin" },
		"64 hexadecimal digits":          func(b, _ *Spec) { b.Files[0].SHA256 = "../state.db" },
		"needs a URL, a local source":    func(b, _ *Spec) { b.Files[0].SHA256 = "" },
		"cannot also have":               func(b, _ *Spec) { b.Files[0].URL, b.Files[0].Folder = "http://h/x", true },
		`does not fetch ":///etc/hosts"`: func(b, _ *Spec) { b.Files[3].URL = "/etc/hosts" },
		`URL "http://h" has no path`:     func(b, _ *Spec) { b.Files[3].URL = "http://me:secret@h?key=secret" },
		"a URL is malformed":             func(b, _ *Spec) { b.Files[3].URL = "http://h/%zz?key=secret" },
		"an apostrophe":                  func(b, _ *Spec) { b.Files[3].URL = "s3a://b/it's" },
		"257 inputs are over the limit":  func(b, _ *Spec) { b.Files = make([]File, maxFiles+1) },
		`env name "A=B"`:                 func(b, _ *Spec) { b.Env["A=B"] = "secret" },
		`the value of "A" holds a NUL`:   func(b, _ *Spec) { b.Env["A"] = "secret\x00" },
		"env cannot set PORT_HTTP":       func(b, _ *Spec) { b.Env["PORT_HTTP"] = "1" },
		"cannot set SERVICE_LLAMA_ADMIN": func(b, _ *Spec) { b.Env["SERVICE_LLAMA_ADMIN"] = "1" },
		"would both set PORT_A_B":        func(b, _ *Spec) { b.Ports = []string{"a-b", "A_b"} },
		"unknown operator":               func(b, _ *Spec) { b.Constraints[0].Operator = "<" },
		"== takes one value":             func(b, _ *Spec) { b.Constraints[0].Values = nil },
		"not the name of an image":       func(b, _ *Spec) { b.Image = "--privileged" },
		`volume path "data"`:             func(b, _ *Spec) { b.Volumes[0].Host = "data" },
		`names "llama" twice`:            func(b, _ *Spec) { b.After = []string{"llama", "llama"} },
		"cannot have count":              func(_, s *Spec) { s.Count = 1 },
		"cannot have each":               func(_, s *Spec) { s.Each = []string{} },
		"cannot have outputs":            func(b, s *Spec) { s.Outputs = b.Outputs },
		"cannot have timeout":            func(_, s *Spec) { s.Timeout = second },
		"cannot have retries":            func(_, s *Spec) { s.Retries = 1 },
		"cannot have max_failures":       func(_, s *Spec) { s.MaxFailures = 1 },
		"cannot have max_running":        func(_, s *Spec) { s.MaxRunning = 1 },
		"cannot have on_lost: fail":      func(_, s *Spec) { s.OnLost = OnLostFail },
		"cannot have an executor":        func(b, s *Spec) { s.Executor = &b.Files[0] },
		"a command, or a port":           func(_, s *Spec) { s.Service.Health.Command = "true" },
		"metrics.path must start with /": func(_, s *Spec) { s.Service.Metrics.Path = "metrics" },
		"needs at least one model":       func(_, s *Spec) { s.Service.Models.Names = nil },
		`models.port is "grpc"`:          func(_, s *Spec) { s.Service.Models.Port = "grpc" },
	} {
		t.Run(want, func(t *testing.T) {
			set := storedSet()
			spoil(&set.Jobs[0], &set.Jobs[2])
			err := set.Normalize()
			wantError(t, err, want)
			if err != nil && strings.Contains(err.Error(), "secret") {
				t.Errorf("the error shows a secret: %v", err)
			}
		})
	}
	routes := storedSet().Routes
	wantError(t, (&Set{Routes: append(routes, routes...)}).Normalize(), `route "chat": duplicate route`)
	wantError(t, (&Set{}).Normalize(), "no job and no route")
}

func TestVariables(t *testing.T) {
	equal(t, PortVariable("http"), "PORT_HTTP")
	equal(t, ServiceVariable("llama-3.1", "peer-api"), "SERVICE_LLAMA_3_1_PEER_API")
}

// Stored state is matched by these values, so a change to them makes finished work run again.
func TestDigestIsStable(t *testing.T) {
	set := storedSet()
	for i, want := range []string{
		"7a711c2769f8189182e69e426d4c61298b772a5a83c4ab7b00c4307f3277b6b7",
		"c6c76021513fb6eab28b1174791637d8aa205b3ab5afee0718bac4daefd8744d",
		"63e8277838bf11058b6378df5de14fa80e0af6067f7b7688f0311f1253b74f36",
	} {
		equal(t, set.Jobs[i].Digest(), want)
	}
}

func TestDigestTellsWorkApart(t *testing.T) {
	seen := map[string]bool{}
	for _, spec := range []Spec{
		{}, {Each: []string{}}, {Each: []string{""}}, {Each: []string{"ab", "c"}}, {Each: []string{"a", "bc"}},
		{Files: []File{{Path: "a", SHA256: "1"}}}, {Files: []File{{Path: "a", SHA256: "2"}}},
	} {
		if seen[spec.Digest()] {
			t.Errorf("%+v has the digest of another spec", spec)
		}
		seen[spec.Digest()] = true
	}
}

func TestDigestAssumesDefaultsWithoutApplyingThem(t *testing.T) {
	bare := func() Spec {
		return Spec{Name: "a", Command: Command{Shell: "x"}, Ports: []string{"p"}, Files: []File{{Source: "/x/a"}}, Service: &Service{Health: &Health{}}}
	}
	spec, set := bare(), Set{Jobs: []Spec{bare()}}
	equal(t, set.Normalize(), nil)
	set.Jobs[0].Files[0].Source = "/moved/a"
	equal(t, spec.Digest(), set.Jobs[0].Digest())
	equal(t, spec, bare())
}
