package servicetest

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"

	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
)

var streams = flag.Int64("streams", 300, "streamed requests in TestLlamaCpp")

// startLlama submits the example, with a new model and each pair of texts replaced.
func (s *harness) startLlama(modelFlags []string, replacements ...string) {
	program, dir := testenv.Program(s.t, "llama-server"), s.t.TempDir()
	write := exec.Command("go", append([]string{"run", "../../examples/inference/tinymodel", "-o", filepath.Join(dir, "model.gguf")}, modelFlags...)...)
	if output, err := write.CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %s", err, output)
	}
	example := string(must(os.ReadFile("../../examples/inference/llama.yaml"))(s.t))
	replacer := strings.NewReplacer(append(replacements, "exec llama-server", "exec "+program, "0.0.0.0", "127.0.0.1")...)
	s.submitFile(writeFile(s.t, filepath.Join(dir, "llama.yaml"), replacer.Replace(example)))
}

// post returns the body of an answer, or an error unless that has the status 200 and is whole.
func (s *harness) post(client *http.Client, path, body string) (string, error) {
	request, err := http.NewRequest(http.MethodPost, strings.TrimSuffix(s.gateway, "/v1")+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("X-Api-Key", gatewayKey)
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, answer)
	}
	return string(answer), err
}

func TestLlamaCpp(t *testing.T) {
	t.Parallel()
	s := serve(t, testcluster.Start(t))
	s.startLlama(nil, "service:", "service:\n  instances: 0", "max: 3", "max: 2", "--threads 1", "--threads 1 --embeddings --pooling mean")
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}
	defer client.CloseIdleConnections()

	const hello = `"max_tokens": 2, "messages": [{"role": "user", "content": "Hello"}]`
	for _, request := range []struct{ path, fields, want string }{
		{"/v1/chat/completions", hello, `"completion_tokens":2`}, // this one wakes it
		{"/v1/completions", `"max_tokens": 2, "prompt": "Hello"`, `"completion_tokens":2`},
		{"/v1/messages", `"stream": true, ` + hello, "message_stop"},
		{"/v1/responses", `"max_output_tokens": 2, "input": "Hello"`, `"output_tokens":2`},
		{"/v1/embeddings", `"input": "Hello"`, `"embedding":[`},
		{"/tokenize", `"content": "Hello"`, `"tokens":[`},
	} {
		if answer, err := s.post(client, request.path, `{"model": "tiny", `+request.fields+"}"); err != nil || !strings.Contains(answer, request.want) {
			t.Fatalf("%s: %v: %s", request.path, err, answer)
		}
	}
	if _, err := s.post(client, "/slots/0?action=erase", `{"model": "tiny"}`); !strings.Contains(fmt.Sprint(err), "unknown_url") {
		t.Errorf("an administrative route gives %v", err)
	}

	var sent atomic.Int64
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			for sent.Add(1) <= *streams {
				if answer, err := s.post(client, "/v1/chat/completions", `{"model": "tiny", "stream": true, `+hello+"}"); err != nil || !strings.Contains(answer, "[DONE]") {
					t.Errorf("a stream: %v: %s", err, answer)
				}
			}
		})
	}
	clients.Wait()
	want := fmt.Sprintf(`inference_model_output_tokens_sum{model_name="tiny",target_model_name="tiny"} %d`+"\n", 2*(*streams+4))
	testenv.Eventually(t, "the metrics to have "+want, func() bool {
		response, err := client.Get("http://" + s.listen + "/metrics")
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return strings.Contains(string(must(io.ReadAll(response.Body))(t)), want)
	})
}

// BenchmarkFirstToken has 16 conversations of 6 turns over 4 instances, 4 at a time. Each opens with 1,000 tokens of its own.
func BenchmarkFirstToken(b *testing.B) {
	medianWait := func(noAffinity bool) (milliseconds float64) {
		s := serve(b, testcluster.Start(b), func(s *harness) { s.noAffinity = noAffinity })
		s.startLlama([]string{"-heads", "8", "-layers", "4"}, "autoscale: {min: 0, max: 3, requests: 4, idle: 1m}", "instances: 4",
			"--ctx-size 4096", "--ctx-size 16384 --parallel 8", "cpus: 0.5", "cpus: 0.25")
		s.settled("llama", 1, 4)
		defer func() { must(s.Cancel(b.Context(), "llama"))(b) }()
		client, random := s.client(), rand.New(rand.NewPCG(1, 0))
		text := func(letters int) string {
			var words []byte
			for range letters {
				words = append(words, byte('a'+random.IntN(26)))
			}
			return string(words)
		}
		var conversations [16]openai.ChatCompletionNewParams
		var mu sync.Mutex
		var waits []float64
		for turn := range 6 {
			var speakers sync.WaitGroup
			free := make(chan struct{}, 4)
			for _, i := range random.Perm(len(conversations)) {
				c := &conversations[i]
				if turn == 0 {
					*c = chat("tiny", text(1000))
					c.MaxTokens = openai.Int(8)
				}
				next := text(40)
				free <- struct{}{}
				speakers.Go(func() {
					defer func() { <-free }()
					began, answer := time.Now(), ""
					stream := client.Chat.Completions.NewStreaming(b.Context(), *c)
					defer stream.Close()
					for stream.Next() {
						if choices := stream.Current().Choices; len(choices) > 0 && choices[0].Delta.Content != "" {
							if answer == "" && turn > 0 {
								mu.Lock()
								waits = append(waits, time.Since(began).Seconds()*1000)
								mu.Unlock()
							}
							answer += choices[0].Delta.Content
						}
					}
					if stream.Err() != nil {
						b.Error(stream.Err())
					}
					c.Messages = append(c.Messages, openai.AssistantMessage(answer), openai.UserMessage(next))
				})
			}
			speakers.Wait()
		}
		slices.Sort(waits)
		b.Logf("no affinity: %v; after the first turn, p50 %.0f ms and p90 %.0f ms", noAffinity, waits[len(waits)/2], waits[len(waits)*9/10])
		return waits[len(waits)/2]
	}
	b.ReportMetric(medianWait(false), "with-affinity-ms")
	b.ReportMetric(medianWait(true), "without-ms")
	b.ReportMetric(0, "ns/op")
}
