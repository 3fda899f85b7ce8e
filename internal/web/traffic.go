package web

import (
	"math"

	dto "github.com/prometheus/client_model/go"
)

// flow is the gateway's requests that asked for Model and were sent to Target.
type flow struct{ Model, Target string }

// touches reports whether the flow belongs on a model's page.
func (f flow) touches(model string) bool { return f.Model == model || f.Target == model }

// answerClass is a range of HTTP statuses.
type answerClass int

const (
	answeredWell answerClass = iota
	clientError
	rateLimited
	serverError
	clientLeft
	answerClasses
)

func (c answerClass) String() string {
	return [...]string{"2xx", "4xx", "429", "5xx", "client left"}[c]
}

func (c answerClass) isError() bool { return c != answeredWell && c != clientLeft }

// classOf takes a status as the metrics have it, in three digits.
func classOf(code string) answerClass {
	switch {
	case code == "429":
		return rateLimited
	case code == "499":
		return clientLeft
	case code >= "500":
		return serverError
	case code >= "400":
		return clientError
	}
	return answeredWell
}

// traffic is the gateway's metrics of one flow, or the sum of several.
type traffic struct {
	// requests counts those that were sent to an instance. answers also has those that the gateway refused.
	requests, inFlight, waiting float64
	inputTokens, outputTokens   float64
	answers                     [answerClasses]float64
	// errors are by reason.
	errors                    map[string]float64
	duration, firstByte, size histogram
}

// trafficBetween sums up what the selected flows did from one sample to another.
func trafficBetween(before, after *sample, selected func(flow) bool) traffic {
	sum := traffic{errors: map[string]float64{}}
	for key, t := range after.traffic {
		if !selected(key) {
			continue
		}
		sum.inFlight, sum.waiting = sum.inFlight+t.inFlight, sum.waiting+t.waiting
		sum.add(t, +1)
		// A flow that has fewer requests than before was forgotten and has begun again.
		if earlier := before.traffic[key]; earlier != nil && earlier.requests <= t.requests {
			sum.add(earlier, -1)
		}
	}
	return sum
}

func (t *traffic) add(other *traffic, sign float64) {
	t.requests += sign * other.requests
	t.inputTokens += sign * other.inputTokens
	t.outputTokens += sign * other.outputTokens
	for class, n := range other.answers {
		t.answers[class] += sign * n
	}
	for reason, n := range other.errors {
		t.errors[reason] += sign * n
	}
	t.duration.add(other.duration, sign)
	t.firstByte.add(other.firstByte, sign)
	t.size.add(other.size, sign)
}

func (t *traffic) allAnswers() (sum float64) {
	for _, n := range t.answers {
		sum += n
	}
	return sum
}

// allErrors counts the requests that got a status of 400 or more, or only a part of their answer.
func (t *traffic) allErrors() float64 {
	return t.answers[clientError] + t.answers[rateLimited] + t.answers[serverError] + t.errors["answer_cut"]
}

type histogram struct {
	count   float64
	buckets []bucket
}

// bucket counts all values up to its bound, as in Prometheus.
type bucket struct{ bound, count float64 }

func newHistogram(h *dto.Histogram) histogram {
	read := histogram{count: float64(h.GetSampleCount())}
	if read.count > 0 {
		for _, b := range h.GetBucket() {
			read.buckets = append(read.buckets, bucket{b.GetUpperBound(), float64(b.GetCumulativeCount())})
		}
	}
	return read
}

// add takes a histogram of the same metric, and so with the same bounds.
func (h *histogram) add(other histogram, sign float64) {
	if h.buckets == nil && other.buckets != nil {
		h.buckets = make([]bucket, len(other.buckets))
	}
	h.count += sign * other.count
	for i, b := range other.buckets {
		h.buckets[i] = bucket{b.bound, h.buckets[i].count + sign*b.count}
	}
}

// quantile estimates as PromQL's histogram_quantile does, so that it agrees with Grafana.
func (h histogram) quantile(q float64) float64 {
	if h.count <= 0 {
		return math.NaN()
	}
	rank := q * h.count
	var below bucket
	for _, b := range h.buckets {
		if b.count >= rank {
			return below.bound + (b.bound-below.bound)*(rank-below.count)/(b.count-below.count)
		}
		below = b
	}
	return below.bound
}
