package servicetest

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"example.com/mesos-scheduler/internal/localcluster"
	"example.com/mesos-scheduler/internal/testcluster"
	"example.com/mesos-scheduler/internal/testenv"
)

func TestOpenAIClient(t *testing.T) {
	t.Parallel()
	s := serve(t, testcluster.Start(t))
	s.submit(echo{name: "llama", instances: 1}.String(), echo{name: "off"}.String(), "model: chat\ntargets: {llama: 1, off: 99}")
	s.settled("llama", 1, 1)
	client, ctx := s.client(), t.Context()

	answer := must(client.Chat.Completions.New(ctx, chat("chat", `say "<b>" ☃`)))(t)
	if answer.Model != "llama" || answer.Choices[0].Message.Content != `say "<b>" ☃` {
		t.Errorf("chat: %s", answer.RawJSON())
	}
	must(streamChat(ctx, client, "chat", "one word at a time"))(t)
	completion := must(client.Completions.New(ctx, openai.CompletionNewParams{
		Model: "llama", Prompt: openai.CompletionNewParamsPromptUnion{OfString: openai.String("once upon")}}))(t)
	if completion.Choices[0].Text != "once upon" {
		t.Errorf("completion: %s", completion.RawJSON())
	}
	embeddings := must(client.Embeddings.New(ctx, openai.EmbeddingNewParams{
		Model: "chat", Input: openai.EmbeddingNewParamsInputUnion{OfString: openai.String("two words")}}))(t)
	if !slices.Equal(embeddings.Data[0].Embedding, []float64{9, 2}) {
		t.Errorf("embeddings: %s", embeddings.RawJSON())
	}
	var models []string
	for _, model := range must(client.Models.List(ctx))(t).Data {
		models = append(models, must(client.Models.Get(ctx, model.ID))(t).ID)
	}
	if !slices.Equal(models, []string{"chat", "llama", "off"}) {
		t.Errorf("models: %v", models)
	}

	for _, test := range []struct {
		model, key, code string
		status           int
	}{
		{"alpaca", gatewayKey, "model_not_found", http.StatusNotFound},
		{"off", gatewayKey, "no_healthy_instance", http.StatusServiceUnavailable},
		{"chat", "sk-wrong", "invalid_api_key", http.StatusUnauthorized},
	} {
		_, err := client.Chat.Completions.New(ctx, chat(test.model, "hello"), option.WithAPIKey(test.key))
		if refusal, ok := errors.AsType[*openai.Error](err); !ok || refusal.StatusCode != test.status || refusal.Code != test.code {
			t.Errorf("got %v, want %d %s", err, test.status, test.code)
		}
	}
}

func TestGatewayGoesOnWhileTheMasterIsAway(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Local(t, testcluster.Plain())
	s := serve(t, cluster.Addr())
	s.submit(echo{name: "llama", instances: 2, release: "only"}.String())
	before := healthy(s.settled("llama", 1, 2), 1)
	load := s.startLoad("llama")

	if err := cluster.Inject(localcluster.Fault{Type: localcluster.RestartMaster, Duration: 2 * time.Second, After: time.Second}); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the scheduler to lose the master", func() bool { return !s.Ready() })
	load.reaches("only", 2)
	testenv.Eventually(t, "the scheduler to be back", s.Ready)
	load.reaches("only", 2)
	if after := healthy(s.settled("llama", 1, 2), 1); !slices.Equal(after, before) {
		t.Errorf("the instances were %v, and are %v", before, after)
	}
}
