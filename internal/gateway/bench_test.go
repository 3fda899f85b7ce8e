package gateway

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// way is one path from a client to an instance, with its time in each round.
type way struct {
	name, url string
	rounds    []float64
}

// BenchmarkGateway sends the same requests directly, through a bare
// ReverseProxy, through one that reuses its buffers as ours does, and through
// the gateway, which also renames the model and counts tokens. Client, proxy and instance share
// the process. An iteration is a short round of each way, so that a busy
// machine slows all alike, and the figures are medians over the rounds.
//
//	go test -run '^$' -bench Gateway -benchtime 100x ./internal/gateway
func BenchmarkGateway(b *testing.B) {
	for _, test := range []struct {
		name                    string
		size, clients, requests int
	}{
		{"throughput/1KiB", 1 << 10, 16, 25},
		{"latency/1KiB", 1 << 10, 1, 50},
		{"latency/1MiB", 1 << 20, 1, 3},
	} {
		b.Run(test.name, func(b *testing.B) {
			ways, body := startWays(b), chatOf(test.size)
			client := &http.Client{Transport: keepAlive(b)}
			for turn := 0; b.Loop(); turn++ {
				for i := range ways {
					w := ways[(i+turn)%len(ways)]
					w.rounds = append(w.rounds, round(b, client, w.url, body, test.clients, test.requests))
				}
			}
			b.ReportMetric(0, "ns/op")
			direct, gateway := ways[0], ways[len(ways)-1]
			for _, w := range ways {
				switch {
				case test.clients > 1:
					b.ReportMetric(1/median(w.rounds), w.name+"-req/s")
					if w != gateway && w != direct {
						b.ReportMetric(medianOf(w, gateway, func(theirs, ours float64) float64 { return theirs / ours }), "gateway/"+w.name)
					}
				case w == direct:
					b.ReportMetric(median(w.rounds)*1e6, "direct-µs")
				default:
					b.ReportMetric(medianOf(w, direct, func(proxied, plain float64) float64 { return proxied - plain })*1e6, w.name+"-added-µs")
					if w != gateway {
						b.ReportMetric(medianOf(gateway, w, func(ours, theirs float64) float64 { return ours / theirs }), "time-gateway/"+w.name)
					}
				}
			}
		})
	}
}

func keepAlive(b *testing.B) *http.Transport {
	transport := &http.Transport{MaxIdleConnsPerHost: maxIdleConns, DisableCompression: true}
	b.Cleanup(transport.CloseIdleConnections)
	return transport
}

func startWays(b *testing.B) []*way {
	answer := append(bytes.TrimSuffix(chatOf(450), []byte("}")), `,"usage":{"prompt_tokens":250,"completion_tokens":100,"total_tokens":350}}`...)
	instance := serveInstance(b, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = w.Write(answer)
	})
	proxy := func(pool httputil.BufferPool) string {
		bare := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: instance})
		bare.Transport, bare.BufferPool = keepAlive(b), pool
		return serveInstance(b, bare.ServeHTTP)
	}
	gateway := start(b, Config{}, directoryOf(models{"llama-v1": {instance}}, route("chat", map[string]int{"llama-v1": 1})))
	at := func(name, address string) *way { return &way{name: name, url: "http://" + address + chatPath} }
	return []*way{at("direct", instance), at("bare", proxy(nil)), at("pooled", proxy(&chunkPool{})), at("gateway", gateway.address)}
}

// chatOf returns a conversation of so many bytes, with the model last.
func chatOf(size int) []byte {
	const start, end = `{"messages":[`, `{"role":"user","content":"Go on."}],"model":"chat"}`
	turn := `{"role":"user","content":"` + strings.Repeat(`Some words, \"quoted\", and then the end of a line.\n`, 4) + `"},`
	room := size - len(start) - len(end)
	return []byte(start + strings.Repeat(turn, room/len(turn)) + strings.Repeat(" ", room%len(turn)) + end)
}

// round returns the seconds per request.
func round(b *testing.B, client *http.Client, url string, body []byte, clients, requests int) float64 {
	began := time.Now()
	var running sync.WaitGroup
	for range clients {
		running.Go(func() {
			for range requests {
				response, err := client.Post(url, "application/json", bytes.NewReader(body))
				if err != nil {
					b.Error(err)
					return
				}
				_, err = io.Copy(io.Discard, response.Body)
				if response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
					b.Errorf("%s: %s, %v", url, response.Status, err)
				}
			}
		})
	}
	running.Wait()
	return time.Since(began).Seconds() / float64(clients*requests)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// medianOf compares two ways round by round.
func medianOf(a, b *way, compare func(a, b float64) float64) float64 {
	var compared []float64
	for i := range a.rounds {
		compared = append(compared, compare(a.rounds[i], b.rounds[i]))
	}
	return median(compared)
}
