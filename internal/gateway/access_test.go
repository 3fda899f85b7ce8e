package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/mesos-scheduler/internal/testenv"
	"example.com/mesos-scheduler/status"
)

func TestOnlyInferenceRoutesArePassedOn(t *testing.T) {
	const further = "/v1/images/generations"
	r := start(t, Config{Paths: []string{further, chatPath}}, directoryOf(models{"v1": {serveInstance(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "reached ", r.RequestURI)
	})}}))
	post := func(path string) reply { return r.do(http.MethodPost, path, strings.NewReader(askV1)) }
	for _, path := range append([]string{further, "/v1/responses", "/v1/messages", "/v1/rerank", "/tokenize"}, inferencePaths...) {
		if post(path).want(t, "reached "+path); CheckPath(path) != nil {
			t.Errorf("%s could not be given as a flag: %v", path, CheckPath(path))
		}
	}
	post("/v1/%65mbeddings").want(t, "reached /v1/embeddings")
	for _, path := range []string{"/v1/load_lora_adapter", "/v1/unload_lora_adapter", "/inference/v1/abort_requests", "/sleep", "/collective_rpc", "/V1/Pause",
		"/props", "/slots/0", "/lora-adapters", "/models/unload", "/v1/models/load", "/v1/completions/", "/v1/completions/../../props", "/v1/completions/%2e%2e/x",
		"/v1/*", "/v1/{any...}", "/", "/v1/x?y"} {
		if got := post(path); strings.HasPrefix(got.body, "reached") || CheckPath(path) == nil {
			t.Errorf("%s: got %d %q, and as a flag the error %v", path, got.status, got.body, CheckPath(path))
		}
	}
	post("/v1/responses/1/cancel").wantError(t, http.StatusNotFound, "--gateway-path")
}

func showKeys(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.Header.Values("Authorization"), r.Header.Values("X-Api-Key"))
}

func TestKeyAsAnthropicsClientsSendIt(t *testing.T) {
	directory := directoryOf(models{"v1": {serveInstance(t, showKeys)}})
	keyed := start(t, Config{Key: "secret"}, directory)
	keyed.post(askV1, "x-api-key", "secret").want(t, "[] []")
	keyed.post(askV1, "x-api-key", "secret", "Authorization", "Bearer another").want(t, "[] []")
	keyed.post(askV1, "x-api-key", "wrong").wantError(t, http.StatusUnauthorized, "x-api-key")
	start(t, Config{}, directory).post(askV1, "x-api-key", "theirs").want(t, "[] [theirs]")
}

func TestAnInstanceGetsTheKeyThatItStartedWith(t *testing.T) {
	address := serveInstance(t, showKeys)
	afterRestarts := func(restarts int) *status.Directory {
		directory := directoryOf(models{"v1": {address}, "keyless": {serveInstance(t, showKeys)}, "dead": {deadInstance(t)}},
			route("chat", map[string]int{"dead": 1_000_000, "keyless": 1}))
		for _, keyed := range []string{"v1", "dead"} {
			instance := &directory.Services[keyed].Instances[0]
			instance.Models.KeySecret, instance.Restarts = "key", restarts
		}
		return directory
	}
	var value atomic.Pointer[string]
	var lookedUp atomic.Bool
	r := start(t, Config{Key: "secret", InstanceKey: func(service, secret string) (string, error) {
		v := value.Load()
		if v == nil {
			return "", errors.New("the secret is gone")
		}
		lookedUp.CompareAndSwap(false, service == "v1")
		return service + "/" + secret + "/" + *v, nil
	}}, afterRestarts(0))
	ask := func(body string) reply { return r.post(body, "x-api-key", "secret") }
	ask(askV1).wantError(t, http.StatusServiceUnavailable, "can be reached")
	r.wantLogged("cannot get its key: the secret is gone")

	value.Store(new("first"))
	testenv.Eventually(t, "the key to be looked up with no request", lookedUp.Load)
	value.Store(new("second"))
	r.directory.Store(afterRestarts(0))
	ask(askV1).want(t, "[Bearer v1/key/first] []")
	r.directory.Store(afterRestarts(1))
	ask(askV1).want(t, "[Bearer v1/key/second] []")
	ask(`{"model":"chat"}`).want(t, "[] []") // after a try at an instance with a key
}

func TestOrigins(t *testing.T) {
	const ours, foreign, allow = "https://chat.example.com", "https://chat.example.com.evil.test", "Access-Control-Allow-Origin"
	directory := directoryOf(models{"v1": {serveInstance(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(allow, r.Header.Get("Origin")) // as llama.cpp does
	})}})
	preflight := func(r *rig, origin string) reply {
		return r.do(http.MethodOptions, chatPath, nil, "Origin", origin, "Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "authorization,x-stainless-os")
	}
	r := start(t, Config{Key: "secret", Origins: []string{ours}}, directory)
	if got := preflight(r, ours); got.status != http.StatusNoContent || got.header.Get(allow) != ours ||
		got.header.Get("Access-Control-Allow-Headers") != "authorization,x-stainless-os" || !strings.Contains(got.header.Get("Access-Control-Allow-Methods"), "POST") {
		t.Errorf("a preflight got %+v", got)
	}
	preflight(r, foreign).wantError(t, http.StatusForbidden, "--gateway-origin")
	for origin, want := range map[string]string{ours: "[" + ours + "]", foreign: "[]"} {
		for _, key := range []string{"secret", "wrong"} { // a page can read a refusal too
			if got := r.post(askV1, "Origin", origin, "x-api-key", key); fmt.Sprint(got.header.Values(allow)) != want || got.header.Get("Vary") != "Origin" {
				t.Errorf("%s with the key %s got %+v", origin, key, got)
			}
		}
	}
	preflight(start(t, Config{}, directory), ours).wantError(t, http.StatusForbidden, "--gateway-origin")
	if got := preflight(start(t, Config{Origins: []string{"*"}}, directory), foreign); got.header.Get(allow) != foreign {
		t.Errorf("with * a preflight got %+v", got)
	}

	for text, want := range map[string]string{"*": "*", "HTTPS://Chat.example.com:443/": ours, "http://localhost:3080": "http://localhost:3080",
		"chat.example.com": "", ours + "/app": "", "https://*.example.com": "", "null": "", "": ""} {
		if got, err := ParseOrigin(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q is the origin %q, %v; want %q", text, got, err, want)
		}
	}
}
