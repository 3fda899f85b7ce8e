package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
)

// maxUsageBytes bounds what is kept of an answer from one chunk to the next.
const maxUsageBytes = 4 << 10

// tokenCounter reads the counts of tokens in an answer as that passes, whether it is one object or a stream.
type tokenCounter struct {
	usage, timings objectFinder
	// A later count replaces an earlier one: Anthropic's streams give the input at their start, and the output at their end.
	counts struct {
		// OpenAI's chats, completions and embeddings.
		Prompt     uint32 `json:"prompt_tokens"`
		Completion uint32 `json:"completion_tokens"`
		Total      uint32 `json:"total_tokens"`
		// OpenAI's responses, and Anthropic's messages, whose input leaves out what was cached.
		Input        uint32 `json:"input_tokens"`
		Output       uint32 `json:"output_tokens"`
		CacheRead    uint32 `json:"cache_read_input_tokens"`
		CacheWritten uint32 `json:"cache_creation_input_tokens"`
		// llama.cpp's timings, which a stream has even if its client did not ask for usage.
		Cached    uint32 `json:"cache_n"`
		Evaluated uint32 `json:"prompt_n"`
		Predicted uint32 `json:"predicted_n"`
	}
}

func (c *tokenCounter) scan(chunk []byte) {
	read := func(object []byte) { _ = json.Unmarshal(object, &c.counts) } // what is not a count is not counted
	c.usage.scan(`"usage"`, chunk, read)
	c.timings.scan(`"timings"`, chunk, read)
}

// tokens returns zero for what the answer did not tell.
func (c *tokenCounter) tokens() (input, output int) {
	n := &c.counts
	out := cmp.Or(n.Completion, n.Output, n.Predicted)
	in := cmp.Or(n.Prompt, n.Input+n.CacheRead+n.CacheWritten, n.Cached+n.Evaluated, max(n.Total, out)-out)
	return int(in), int(out)
}

// objectFinder finds the objects under a key, at any depth, in JSON that comes in chunks.
// A model's words cannot pass for the key, since quotes in a string are escaped.
type objectFinder struct {
	// unfinished is the end of the last chunk, where the key or its object may have begun.
	unfinished []byte
}

func (f *objectFinder) scan(quotedKey string, text []byte, found func(object []byte)) {
	if len(f.unfinished) > 0 {
		f.unfinished = append(f.unfinished, text...)
		text = f.unfinished
	}
	for {
		at := bytes.Index(text, []byte(quotedKey))
		if at < 0 {
			text = text[max(0, len(text)-len(quotedKey)):]
			break
		}
		text = text[at:]
		value := bytes.TrimLeft(text[len(quotedKey):min(len(text), maxUsageBytes)], ": \t\r\n")
		if len(value) == 0 || value[0] == '{' {
			if end := endOfValue(value, 0); end != broken {
				found(value[:end])
			} else if len(text) < maxUsageBytes {
				break
			}
		}
		text = text[len(quotedKey):]
	}
	f.unfinished = append(f.unfinished[:0], text...)
}
