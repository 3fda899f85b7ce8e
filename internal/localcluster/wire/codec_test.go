package wire

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

func TestNegotiate(t *testing.T) {
	for accept, want := range map[string]Codec{
		"": JSON, "*/*": JSON, "application/x-protobuf, application/json": JSON,
		"application/x-protobuf": Protobuf, "application/json;q=0, */*": Protobuf, "application/recordio": "",
	} {
		r := httptest.NewRequest(http.MethodPost, "/", nil)
		r.Header.Set("Accept", accept)
		if got, _ := Negotiate(r); got != want {
			t.Errorf("Accept: %s gave %q, want %q", accept, got, want)
		}
	}
}

func TestCompressedJSONIsReadAsMesosReadsIt(t *testing.T) {
	var body bytes.Buffer
	compressor := gzip.NewWriter(&body)
	_, _ = compressor.Write([]byte(`{"type":"KILL","new_field":1,"kill":{"task_id":{"value":"7"},"agent_id":null,
		"kill_policy":{"grace_period":{"nanoseconds":"9007199254740993"}}}}`))
	compressor.Close()
	r := httptest.NewRequest(http.MethodPost, "/", &body)
	r.Header = http.Header{"Content-Type": {"application/json"}, "Content-Encoding": {"gzip"}}
	var call scheduler.Call
	if answer := ReadCall(httptest.NewRecorder(), r, &call); answer != nil {
		t.Fatal(answer)
	}
	if kill := call.Kill; kill.TaskID.Value != "7" || kill.AgentID != nil || kill.KillPolicy.GracePeriod.Nanoseconds != 9007199254740993 {
		t.Errorf("got %v", kill)
	}
}
