package gateway

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestTokensAreFoundHoweverAnAnswerIsCut(t *testing.T) {
	for name, test := range map[string]struct {
		answer        string
		input, output int
	}{
		"a chat":           {`{"choices":[],"usage":{"completion_tokens":3,"prompt_tokens":57,"total_tokens":60,"prompt_tokens_details":{"cached_tokens":9}},"id":"x"}`, 57, 3},
		"indented":         {"{\r\n  \"usage\" : {\r\n    \"prompt_tokens\": 5,\r\n    \"completion_tokens\": 6\r\n  }\r\n}", 5, 6},
		"a stream":         {"data: {\"usage\":null}\n\ndata: {\"usage\":{\"prompt_tokens\":5,\"completion_tokens\":1}}\n\ndata: {\"usage\":{\"prompt_tokens\":5,\"completion_tokens\":2}}\n\ndata: [DONE]\n\n", 5, 2},
		"a response":       {`data: {"response":{"usage":{"input_tokens":57,"output_tokens":3,"total_tokens":60}}}`, 57, 3},
		"messages":         {`data: {"message":{"usage":{"cache_read_input_tokens":56,"input_tokens":1,"output_tokens":0}}}` + "\n\n" + `data: {"usage":{"input_tokens":null,"output_tokens":3}}`, 57, 3},
		"timings alone":    {`data: {"timings":{"cache_n":56,"prompt_n":1,"prompt_ms":0.5,"predicted_n":3}}`, 57, 3},
		"embeddings":       {`{"usage":{"prompt_tokens":8,"total_tokens":8},"data":[` + strings.Repeat("0.1,", 3000) + `1]}`, 8, 0},
		"a rerank":         {`{"usage":{"total_tokens":40}}`, 40, 0},
		"seconds of audio": {`{"usage":{"type":"duration","seconds":4}}`, 0, 0},
		"a model's words":  {`{"text":"\"usage\":{\"prompt_tokens\":9}","word":"usage","next":{"prompt_tokens":9}}`, 0, 0},
		"no counts":        {`{"usage":{"prompt_tokens":-1,"completion_tokens":1e99}}`, 0, 0},
		"after a long one": {`{"tool":{"usage":{"text":"` + strings.Repeat("x", 3*maxUsageBytes) + `"}},"usage":{"prompt_tokens":2}}`, 2, 0},
	} {
		for _, size := range []int{1, 2, 3, 7, 10, 64, chunkSize} {
			var counter tokenCounter
			for chunk := range slices.Chunk([]byte(test.answer), size) {
				if counter.scan(chunk); len(counter.usage.unfinished) > maxUsageBytes {
					t.Fatalf("%s: %d bytes are kept", name, len(counter.usage.unfinished))
				}
			}
			if input, output := counter.tokens(); input != test.input || output != test.output {
				t.Errorf("%s, in chunks of %d: %d and %d tokens, want %d and %d", name, size, input, output, test.input, test.output)
			}
		}
	}
}

func TestTokensAreInTheMetrics(t *testing.T) {
	r := start(t, Config{}, directoryOf(models{"v1": {serveInstance(t, echo)}}, route("chat", map[string]int{"v1": 1})))
	for _, usage := range []string{`{"prompt_tokens":5,"completion_tokens":7}`, `{"prompt_tokens":1}`, "null"} {
		if got := r.post(`{"model":"chat","usage":` + usage + "}"); got.status != http.StatusOK {
			t.Fatal(got)
		}
	}
	r.waitUntilIdle()
	if input, output := r.metric("inference_model_input_tokens", "chat", "v1"), r.metric("inference_model_output_tokens", "chat", "v1"); input != 2 || output != 1 {
		t.Errorf("%v answers count for input and %v for output, want 2 and 1", input, output)
	}
}
