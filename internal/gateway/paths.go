package gateway

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
)

// inferencePaths are passed on to instances. It is a list, and not a prefix, since
// model servers keep routes that change or stop them among these, also under /v1/.
var inferencePaths = []string{
	// OpenAI's and Anthropic's.
	"/v1/chat/completions", "/v1/completions", "/v1/embeddings", "/v1/responses",
	"/v1/audio/transcriptions", "/v1/audio/translations", "/v1/audio/speech",
	"/v1/messages", "/v1/messages/count_tokens",
	// Those of both vLLM and llama.cpp.
	"/v1/rerank", "/rerank", "/tokenize", "/detokenize",
	// vLLM's.
	"/v1/chat/completions/batch", "/v1/score", "/score", "/v2/rerank", "/v2/embed", "/classify", "/pooling",
	"/generative_scoring", "/inference/v1/generate", "/invocations",
	// llama.cpp's.
	"/chat/completions", "/completions", "/completion", "/embeddings", "/embedding", "/responses", "/audio/transcriptions",
	"/v1/reranking", "/reranking", "/infill", "/apply-template",
}

// administrativeWords each mark routes of vLLM or llama.cpp that change or stop a server, or show its insides.
var administrativeWords = []string{
	"load_lora_adapter", "unload_lora_adapter", "lora-adapters", "adapters", "models", "props", "slots", "tools", "cors-proxy",
	"pause", "resume", "sleep", "wake_up", "abort_requests", "scale_elastic_ep", "checkpoint", "fault_tolerance",
	"init_weight_transfer_engine", "update_weights", "collective_rpc", "server_info", "start_profile", "stop_profile",
	"reset_prefix_cache", "reset_mm_cache", "reset_encoder_cache", "metrics",
}

var plainPath = regexp.MustCompile(`^(/[\w.:-]+)+$`)

// CheckPath says why a path cannot be among [Config.Paths].
func CheckPath(further string) error {
	if !plainPath.MatchString(further) || path.Clean(further) != further {
		return errors.New("give one whole path, such as /v1/images/generations, with no wildcard, query or last slash")
	}
	for word := range strings.SplitSeq(strings.ToLower(further), "/") {
		if slices.Contains(administrativeWords, word) {
			return errors.New("a model server is administered by that route, so the gateway never passes it on")
		}
	}
	return nil
}
