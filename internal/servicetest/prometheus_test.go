package servicetest

import (
	"bytes"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/common/model"

	"example.com/mesos-scheduler/internal/testenv"
)

// prometheusServer is a real Prometheus.
type prometheusServer struct {
	t   testing.TB
	api string
}

// startPrometheus runs deploy/prometheus.yml with the scheduler's address, and with any further pairs of old and new text.
func (s *harness) startPrometheus(changes ...string) prometheusServer {
	t := s.t
	t.Helper()
	dir := t.TempDir()
	for name, changes := range map[string][]string{"prometheus.yml": append(changes, "127.0.0.1:64009", s.listen), "alerts.yml": nil} {
		content := must(os.ReadFile(filepath.Join("../../deploy", name)))(t)
		writeFile(t, filepath.Join(dir, name), strings.NewReplacer(changes...).Replace(string(content)))
	}
	free := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	free.Close()
	var log bytes.Buffer
	process := exec.CommandContext(t.Context(), testenv.Program(t, "prometheus"), "--config.file", filepath.Join(dir, "prometheus.yml"),
		"--storage.tsdb.path", filepath.Join(dir, "data"), "--web.listen-address", free.Addr().String(), "--log.level", "warn")
	process.Stderr = &log
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := process.Wait(); t.Failed() {
			t.Logf("Prometheus: %v\n%s", err, &log)
		}
	})
	testenv.Eventually(t, "Prometheus to start", func() bool {
		code, _, _ := get("http://" + free.Addr().String() + "/-/ready")
		return code == http.StatusOK
	})
	return prometheusServer{t, "http://" + free.Addr().String() + "/api/v1/"}
}

func ask[Data any](p prometheusServer, path string) Data {
	p.t.Helper()
	_, body, err := get(p.api + path)
	var answer struct {
		Status string
		Data   Data
	}
	if err := json.Unmarshal(must(body, err)(p.t), &answer); err != nil || answer.Status != "success" {
		p.t.Fatalf("%s: %v: %s", path, err, body)
	}
	return answer.Data
}

func (p prometheusServer) query(expr string) model.Vector {
	p.t.Helper()
	return ask[struct{ Result model.Vector }](p, "query?query="+url.QueryEscape(expr)).Result
}

func (p prometheusServer) history(selector string) model.Matrix {
	p.t.Helper()
	return ask[struct{ Result model.Matrix }](p, "query?query="+url.QueryEscape(selector+"[5m]")).Result
}

type scrapeTarget struct {
	Labels                            map[string]string
	ScrapeURL, ScrapeInterval, Health string
}

func (p prometheusServer) targets(job string) (found []scrapeTarget) {
	p.t.Helper()
	for _, target := range ask[struct{ ActiveTargets []scrapeTarget }](p, "targets").ActiveTargets {
		if target.Labels["job"] == job {
			found = append(found, target)
		}
	}
	return found
}
