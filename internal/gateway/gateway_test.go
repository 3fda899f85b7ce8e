package gateway

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestEndpoints(t *testing.T) {
	r := start(t, Config{}, directoryOf(models{"down": nil, "org/v1": {serveInstance(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Method, " ", r.URL)
	})}}, route("chat", map[string]int{"org/v1": 1})))
	for _, path := range []string{chatPath, "/v1/completions", "/v1/embeddings?api-version=1"} {
		r.do(http.MethodPost, path, strings.NewReader(`{"model":"chat"}`)).want(t, "POST "+path)
	}
	entry := func(id string) string {
		return `{"id":"` + id + `","object":"model","created":0,"owned_by":"mesos-scheduler"}`
	}
	r.do(http.MethodGet, "/v1/models", nil).want(t, `{"object":"list","data":[`+entry("chat")+","+entry("down")+","+entry("org/v1")+"]}\n")
	r.do(http.MethodGet, "/v1/models/org/v1", nil).want(t, entry("org/v1")+"\n")
	r.do(http.MethodGet, "/v1/models/org%2Fv1", nil).want(t, entry("org/v1")+"\n")
	r.do(http.MethodGet, "/v1/models/v2", nil).wantError(t, http.StatusNotFound, `no model "v2"`)
	r.do(http.MethodGet, chatPath, nil).wantError(t, http.StatusMethodNotAllowed, "use POST")
	r.do(http.MethodPost, "/v1/chat", nil).wantError(t, http.StatusNotFound, chatPath)
	r.post(`{"model":"down"}`).wantError(t, http.StatusServiceUnavailable, "no healthy instance")

	r.directory.Store(directoryOf(nil))
	r.do(http.MethodGet, "/v1/models", nil).want(t, `{"object":"list","data":[]}`+"\n")
}

func TestKeyAndHeaders(t *testing.T) {
	directory := directoryOf(models{"v1": {serveInstance(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip") // it is not, so a gateway that decoded it would fail
		for _, name := range []string{"Authorization", "Cookie", "Upgrade", "Accept-Encoding", "X-Request-Id", "X-Forwarded-For"} {
			fmt.Fprintf(w, "%s|", r.Header.Get(name))
		}
	})}})
	keyed := start(t, Config{Key: "secret"}, directory)
	for _, wrong := range []string{"", "secret", "Basic secret", "Bearer", "Bearer secre", "Bearer SECRET"} {
		keyed.post(askV1, "Authorization", wrong).wantError(t, http.StatusUnauthorized, "Bearer KEY")
	}
	keyed.do(http.MethodGet, "/v1/models", nil).wantError(t, http.StatusUnauthorized, "Bearer KEY")
	keyed.post(askV1, "Authorization", "bearer secret", "Cookie", "token=1", "Connection", "Upgrade", "Upgrade", "websocket",
		"Accept-Encoding", "br", "X-Request-Id", "7", "X-Forwarded-For", "forged").want(t, "|||br|7|127.0.0.1|")

	// Without a key of the gateway's, a client's key is for the instance.
	start(t, Config{}, directory).post(askV1, "Authorization", "Bearer theirs").want(t, "Bearer theirs|||||127.0.0.1|")
}

func TestMetrics(t *testing.T) {
	r := start(t, Config{}, directoryOf(models{"v1": {serveInstance(t, echo)}, "down": nil}, route("chat", map[string]int{"v1": 1})))
	r.post(bodyOf("chat", 1000))
	r.post(`{"model":"down"}`)
	r.post(`{"model":"made-up"}`)
	r.waitUntilIdle()

	seconds := []float64{.005, .025, .05, .1, .2, .4, .6, .8, 1, 1.25, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45, 60, 120, 180, 240, 300, 360, 480, 600, 900, 1200, 1800, 2700, 3600}
	var sizes []float64
	for size := 64; size <= 1<<30; size *= 2 {
		sizes = append(sizes, float64(size))
	}
	const served = "model_name=chat target_model_name=v1"
	want := []string{
		fmt.Sprint("inference_model_request_duration_seconds ", served, " ", seconds),
		fmt.Sprint("inference_model_request_sizes ", served, " ", sizes),
		"inference_model_request_total " + served + " []",
		"mesos_scheduler_gateway_answers_total code=200 " + served + " []",
		"mesos_scheduler_gateway_answers_total code=404 model_name= target_model_name= []",
		"mesos_scheduler_gateway_answers_total code=503 model_name=down target_model_name= []",
		"mesos_scheduler_gateway_errors_total model_name= reason=model_not_found target_model_name= []",
		"mesos_scheduler_gateway_errors_total model_name=down reason=no_healthy_instance target_model_name= []",
		fmt.Sprint("mesos_scheduler_gateway_first_byte_seconds ", served, " ", seconds),
		"mesos_scheduler_gateway_requests_in_flight " + served + " []",
	}
	families, err := r.registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, family := range families {
		for _, series := range family.GetMetric() {
			line := family.GetName()
			for _, label := range series.GetLabel() {
				line += " " + label.GetName() + "=" + label.GetValue()
			}
			var bounds []float64
			for _, bucket := range series.GetHistogram().GetBucket() {
				bounds = append(bounds, bucket.GetUpperBound())
			}
			got = append(got, fmt.Sprint(line, " ", bounds))
			if sum := series.GetHistogram().GetSampleSum(); family.GetName() == "inference_model_request_sizes" && sum != 1000 {
				t.Errorf("a body of 1000 bytes counts as %v", sum)
			}
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestEveryRequestCountsOnceUnderItsStatus(t *testing.T) {
	codes := map[string]int{"200": http.StatusOK, "400": http.StatusBadRequest, "429": http.StatusTooManyRequests, "500": http.StatusInternalServerError}
	r := start(t, Config{}, directoryOf(models{"v1": {serveInstance(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(codes[r.Header.Get("Wanted")])
	})}}))
	for code := range codes {
		r.post(askV1, "Wanted", code)
	}
	for code := range codes {
		if n := r.metric("mesos_scheduler_gateway_answers_total", "v1", code); n != 1 {
			t.Errorf("%v answers with status %s, want 1", n, code)
		}
	}
}
