package servicetest

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"example.com/mesos-scheduler/internal/testenv"
)

// client returns OpenAI's own client, without the retries that would hide a failure.
func (s *harness) client() *openai.Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 16}
	s.t.Cleanup(transport.CloseIdleConnections)
	return new(openai.NewClient(option.WithBaseURL(s.gateway), option.WithAPIKey(gatewayKey), option.WithMaxRetries(0),
		option.WithHTTPClient(&http.Client{Transport: transport})))
}

func chat(model, prompt string) openai.ChatCompletionNewParams {
	return openai.ChatCompletionNewParams{Model: model, Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(prompt)}}
}

// streamChat returns an error unless the stand-in's echo of the prompt arrives whole.
func streamChat(ctx context.Context, client *openai.Client, model, prompt string) (openai.ChatCompletion, error) {
	stream := client.Chat.Completions.NewStreaming(ctx, chat(model, prompt))
	defer stream.Close()
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		whole.AddChunk(stream.Current())
	}
	if err := stream.Err(); err != nil {
		return whole.ChatCompletion, err
	}
	if len(whole.Choices) != 1 || whole.Choices[0].Message.Content != prompt || whole.Choices[0].FinishReason != "stop" {
		return whole.ChatCompletion, fmt.Errorf("the stream was cut: %+v", whole.Choices)
	}
	return whole.ChatCompletion, nil
}

// load keeps streams and short requests going, and fails the test if one fails.
type load struct {
	server *harness
	// stop lets the requests in flight end.
	stop func()

	mu sync.Mutex
	// answers are counted by fingerprint: the release and index of an instance.
	answers map[string]int
}

func (s *harness) startLoad(model string) *load {
	client, ctx := s.client(), context.Background()
	stream := func() (string, error) {
		answer, err := streamChat(ctx, client, model, strings.Repeat("word ", 9)+"end")
		return answer.SystemFingerprint, err //nolint:staticcheck // The stand-in names itself there.
	}
	short := func() (string, error) {
		answer, err := client.Chat.Completions.New(ctx, chat(model, "hello"))
		if err != nil {
			return "", err
		}
		return answer.SystemFingerprint, nil //nolint:staticcheck // As above.
	}
	stopped, cancel := context.WithCancel(ctx)
	var clients sync.WaitGroup
	l := &load{server: s, answers: map[string]int{}, stop: func() { cancel(); clients.Wait() }}
	s.t.Cleanup(l.stop)
	// There are more streams than instances, so every instance is in the middle of one when it is told to drain.
	for _, request := range []func() (string, error){stream, stream, stream, stream, stream, short} {
		clients.Go(func() {
			for pace := time.Tick(20 * time.Millisecond); stopped.Err() == nil; <-pace {
				fingerprint, err := request()
				if err != nil {
					s.t.Errorf("a request failed: %v", err)
					return
				}
				l.mu.Lock()
				l.answers[fingerprint]++
				l.mu.Unlock()
			}
		})
	}
	return l
}

// reaches waits for new answers from so many instances of a release.
func (l *load) reaches(release string, instances int) {
	l.server.t.Helper()
	l.mu.Lock()
	clear(l.answers)
	l.mu.Unlock()
	testenv.Eventually(l.server.t, fmt.Sprintf("answers from %d instances of %s", instances, release), func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		found := 0
		for fingerprint := range l.answers {
			if strings.HasPrefix(fingerprint, release+"/") {
				found++
			}
		}
		return found >= instances || l.server.t.Failed()
	})
}
