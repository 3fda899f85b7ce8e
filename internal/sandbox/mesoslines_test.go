package sandbox

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

// transcript returns a sandbox's stderr as Apache Mesos 1.12.0 wrote it.
func transcript(t *testing.T, name string) string {
	data, err := os.ReadFile("testdata/" + name + ".stderr")
	must(t, err)
	return string(data)
}

func filter(t *testing.T, text string, chunk int) string {
	var got strings.Builder
	w := WithoutMesosLines(&got)
	for piece := range slices.Chunk([]byte(text), chunk) {
		if n, err := w.Write(piece); n != len(piece) || err != nil {
			t.Fatalf("wrote %d of %d bytes: %v", n, len(piece), err)
		}
	}
	must(t, w.Close())
	return got.String()
}

func TestWithoutMesosLines(t *testing.T) {
	const exited = "I20261225 11:04:12.583250  3941 executor.cpp:1041] Command exited with status 0 (pid: 3947)\n"
	const trees = "I20261225 11:04:12.583250  3941 executor.cpp:969] Sent SIGTERM to the following process trees:\n[ \n"
	tests := map[string]string{
		transcript(t, "timeout"):            "mine\n",
		trees + "--- 7 sh -c [\n ]\n]\n]\n": "]\n",
		(trees + strings.Repeat(" |--- 7 sleep 1\n", 2000))[:maxMessage] + "\nafter a cut\n": "after a cut\n",
		transcript(t, "task"): "oops\n",
		exited + "Marked '/' as rslave\nPreparing rootfs at '/x'\nChanging root to /x\nPre\nChanging root to /mine\n": "Pre\nChanging root to /mine\n",
		transcript(t, "fetch-404"): "Failed to synchronize with agent (it's probably exited)\n",
		"no newline" + exited:      "no newline",
		"II2026" + exited + "\r\n": "II2026\r\n",
		exited[:60]:                "",
		"W0801 11:04:12.583250 1234567 health_checker.cpp:284] HTTP health check for task 't' failed\n": "",
	}
	const tls = "I20261225 11:04:12.583250  3941 openssl.cpp:645] "
	tests[tls+"Will not verify server certificates!\nNOTE: Set it\nmine\n"] = "mine\n"
	tests[tls+"LIBPROCESS_SSL_REQUIRE_CERT implies server certificate verification.\nit is set\nmine\n"] = "mine\n"
	for _, own := range []string{
		"I20261225 11:04:12.583250  3941 trainer.cpp:10] the task's own glog\n",
		"ERROR 1\nI2026 11:04\n\nWIFE", exited[:45], noise(50_000),
	} {
		tests[own] = own
	}
	for text, want := range tests {
		for _, chunk := range []int{1, 2, 7, 50, 1 << 20} {
			if got := filter(t, text, chunk); got != want {
				t.Errorf("%.80q in pieces of %d gives %.80q, want %.80q", text, chunk, got, want)
			}
		}
	}
}

func TestTheFilterHoldsLittleBack(t *testing.T) {
	for _, text := range []string{"50%\r", "I" + strings.Repeat("1", 200), "I0801 11:04:12.583250" + strings.Repeat(" ", 200), "I0801 11:04:12.583250 1 " + strings.Repeat("a", 200)} {
		var got strings.Builder
		_, err := io.WriteString(WithoutMesosLines(&got), text)
		if err != nil || got.String() != text {
			t.Errorf("before Close, %q gives %q, %v", text, &got, err)
		}
	}
}

func TestLaunchFailure(t *testing.T) {
	for stderr, want := range map[string]string{
		transcript(t, "fetch-404"):                             "Failed to fetch 'http://127.0.0.1:15080/missing.tar.gz': Error downloading resource, received HTTP return code 404",
		"x\nFailed to fetch 'http://h/a': refused\r\n":         "Failed to fetch 'http://h/a': refused",
		transcript(t, "task"):                                  "",
		"docker: Error response from daemon: no.\nSee help.\n": "docker: Error response from daemon: no.",
		"E: Failed to fetch http://h/a.deb\n":                  "",
	} {
		if got := LaunchFailure([]byte(stderr)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
