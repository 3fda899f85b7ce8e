// Command standin is NOT a model server. It speaks enough of OpenAI's API to
// try the gateway with, and answers each prompt with the prompt's own words.
// It imports only the standard library, so that it builds in a bare sandbox.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

type server struct {
	model, fingerprint string
	wordTime           time.Duration
	loaded             time.Time
	requests           atomic.Int64
}

func main() {
	var s server
	port := flag.String("port", "8000", "the port to listen on")
	load := flag.Duration("load", 0, "how long to pretend to load the model")
	flag.StringVar(&s.model, "model", "stand-in", "the model to serve")
	flag.StringVar(&s.fingerprint, "fingerprint", "stand-in", "the system_fingerprint of answers")
	flag.DurationVar(&s.wordTime, "word-time", 50*time.Millisecond, "the time per word of a stream")
	flag.Parse()
	s.loaded = time.Now().Add(*load)

	http.HandleFunc("/health", func(w http.ResponseWriter, _ *http.Request) {
		if time.Now().Before(s.loaded) {
			http.Error(w, "loading", http.StatusServiceUnavailable)
		}
	})
	http.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprintf(w, "# TYPE standin_requests_total counter\nstandin_requests_total %d\n", s.requests.Load())
	})
	http.HandleFunc("/v1/", s.infer)
	log.Printf("a stand-in for the model %s, on port %s", s.model, *port)
	log.Fatal((&http.Server{Addr: ":" + *port, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe())
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type request struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
	Prompt   string    `json:"prompt"`
	Input    string    `json:"input"`
	Stream   bool      `json:"stream"`
}

type answer struct {
	ID          string      `json:"id"`
	Object      string      `json:"object"`
	Model       string      `json:"model"`
	Fingerprint string      `json:"system_fingerprint"`
	Choices     []choice    `json:"choices,omitempty"`
	Data        []embedding `json:"data,omitempty"`
	Usage       usage       `json:"usage,omitzero"`
}

// usage counts words.
type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
}

type choice struct {
	Index        int      `json:"index"`
	Text         string   `json:"text,omitempty"`
	Message      *message `json:"message,omitempty"`
	Delta        *message `json:"delta,omitempty"`
	FinishReason string   `json:"finish_reason,omitempty"`
}

type embedding struct {
	Object    string `json:"object"`
	Index     int    `json:"index"`
	Embedding []int  `json:"embedding"`
}

func (s *server) infer(w http.ResponseWriter, r *http.Request) {
	var asked request
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		http.Error(w, "the stand-in takes only plain strings as prompts: "+err.Error(), http.StatusBadRequest)
		return
	}
	if asked.Model != s.model || time.Now().Before(s.loaded) {
		http.Error(w, "that model is not loaded", http.StatusNotFound)
		return
	}
	reply := answer{ID: fmt.Sprint("stand-in-", s.requests.Add(1)), Model: s.model, Fingerprint: s.fingerprint}
	text, chat := asked.Prompt, len(asked.Messages) > 0
	if chat {
		text = asked.Messages[len(asked.Messages)-1].Content
	}
	switch {
	case r.URL.Path == "/v1/embeddings":
		reply.Object, reply.Data = "list", []embedding{{Object: "embedding", Embedding: []int{len(asked.Input), len(strings.Fields(asked.Input))}}}
	case asked.Stream:
		s.stream(w, r, reply, text, chat)
		return
	case chat:
		reply.Object, reply.Choices = "chat.completion", []choice{{Message: &message{"assistant", text}, FinishReason: "stop"}}
	default:
		reply.Object, reply.Choices = "text_completion", []choice{{Text: text, FinishReason: "stop"}}
	}
	reply.Usage = usage{len(strings.Fields(text + asked.Input)), len(strings.Fields(text))}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply) // it fails only if the client has left
}

func (s *server) stream(w http.ResponseWriter, r *http.Request, reply answer, text string, chat bool) {
	w.Header().Set("Content-Type", "text/event-stream")
	words := strings.SplitAfter(text, " ")
	for i, word := range words {
		select {
		case <-time.After(s.wordTime):
		case <-r.Context().Done():
			return
		}
		reply.Object, reply.Choices = "text_completion", []choice{{Text: word}}
		if chat {
			reply.Object, reply.Choices = "chat.completion.chunk", []choice{{Delta: &message{"assistant", word}}}
		}
		if i == len(words)-1 {
			reply.Choices[0].FinishReason, reply.Usage = "stop", usage{len(words), len(words)}
		}
		chunk, _ := json.Marshal(reply) // strings and numbers always encode
		fmt.Fprintf(w, "data: %s\n\n", chunk)
		w.(http.Flusher).Flush()
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
