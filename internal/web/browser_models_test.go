package web_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/server"
)

// withGateway returns a site whose model llama answers with the status that a request asks for, and whose model idle has no instance.
func withGateway(t *testing.T) *site {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.Header.Get("Wanted"))
		if w.WriteHeader(code); code == http.StatusOK {
			fmt.Fprint(w, `{"usage": {"prompt_tokens": 7, "completion_tokens": 3}}`)
		}
	}))
	t.Cleanup(model.Close)
	// The agent's only port is the model's, so that is where the simulated instance seems to be.
	ports := fmt.Sprintf("ports:[%d-%[1]d]", model.Listener.Addr().(*net.TCPAddr).Port)
	s := newSite(t, localcluster.Config{Simulate: true, Resources: []string{ports}}, func(config *server.Config) {
		config.Gateway = server.GatewayConfig{Listen: "127.0.0.1:0", MaxBody: 1 << 10, MaxBuffered: 1 << 20}
		config.Scheduler.FrameworkName = "the-batch-scheduler-of-the-search-team"
	})
	s.submit(`
{name: llama, ports: [http], service: {instances: 1, models: {port: http, names: [llama]}}, ` + endless + `}
---
{name: idle, ports: [http], service: {instances: 0, models: {port: http, names: [idle]}}, command: x}`)
	s.await("llama", settled)
	return s
}

func (s *site) ask(model string, times, code int) {
	s.Helper()
	for range times {
		request, err := http.NewRequestWithContext(s.Context(), http.MethodPost, s.server.GatewayURL()+"/completions", strings.NewReader(`{"model": "`+model+`"}`))
		check(s, err)
		request.Header.Set("Wanted", strconv.Itoa(code))
		response, err := http.DefaultClient.Do(request)
		check(s, err)
		check(s, response.Body.Close())
		if response.StatusCode != code {
			s.Fatalf("%s answered %d, want %d", model, response.StatusCode, code)
		}
	}
}

func seeAnswersByClass(b *tab) {
	b.ask("llama", 10, http.StatusOK)
	b.ask("llama", 5, http.StatusBadRequest)
	b.ask("llama", 4, http.StatusTooManyRequests)
	b.ask("llama", 1, http.StatusInternalServerError)
	b.open("/models/llama")
	b.comeToExpect("#errors", "^Errors 10 50% of 20$")
	b.expect("#answers tbody tr", `^2xx 10 50% 10 \| 4xx but 429 5 25% 5 \| 429 4 20% 4 \| 5xx 1 5% 1 \|`)
	b.comeToExpect("#input-tokens dt + dd, #output-tokens dt + dd", `^70 \| 30$`)
	b.expect("#answers thead", `Last \d.* Since the start`)
}

func seeRefusedRequestsInTheRate(b *tab) {
	b.ask("idle", 16, http.StatusServiceUnavailable)
	b.ask("made-up", 3, http.StatusNotFound)
	b.open("/models")
	b.comeToExpect("#unnamed .bad", "^3$")
	b.open("/models/idle")
	b.expect("#errors", "^Errors 16 100% of 16$")
	if figures := b.textsOf("#rate dt + dd, .chart:first-child .legend li:first-child b"); figures[0] != figures[1] || figures[0] == "0" {
		b.Errorf("the tile and the chart have the rates %v", figures)
	}
}

func findTheGatewaysAddress(b *tab) {
	b.open("/models")
	b.expect("#gateway", "^The gateway is at "+regexp.QuoteMeta(b.server.GatewayURL())+"$")
}

func findTheGatewayOff(b *tab) {
	for _, path := range []string{"/models", "/models/chat"} {
		b.open(path)
		b.expect("#gateway", "^The gateway is off.* --gateway")
	}
}

func keepTheNameClearOnAPhone(b *tab) {
	for _, width := range []int64{320, 360, 414} {
		b.do(chromedp.EmulateViewport(width, 700))
		b.open("/")
		if gap := evaluate[float64](b, `document.querySelector(".pulse").getBoundingClientRect().left - document.querySelector(".brand span").getBoundingClientRect().right`); gap < 8 {
			b.Errorf("at a width of %d, the name is %v pixels from the mark", width, gap)
		}
	}
}
