package metrics

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Gateway records the requests of the inference gateway. It is safe for concurrent use.
//
// In its methods, model is what the client asked for and target is what served
// it. Each must be a declared name or empty, never one that a client made up.
type Gateway struct {
	requests, answers, errors  *prometheus.CounterVec
	duration, sizes, firstByte *prometheus.HistogramVec
	inputTokens, outputTokens  *prometheus.HistogramVec
	inFlight, waiting          *prometheus.GaugeVec
}

// NewGateway registers the gateway's metrics. With a nil registerer they are kept but not exposed.
func NewGateway(registerer prometheus.Registerer) *Gateway {
	factory := promauto.With(registerer)
	labels := []string{"model_name", "target_model_name"}
	histogram := func(name, help string, buckets []float64) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	seconds := []float64{.005, .025, .05, .1, .2, .4, .6, .8, 1, 1.25, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45,
		60, 120, 180, 240, 300, 360, 480, 600, 900, 1200, 1800, 2700, 3600}
	tokens := append([]float64{1}, prometheus.ExponentialBuckets(8, 2, 18)...)
	return &Gateway{
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "inference_model_request_total", Help: "Requests sent to an instance."}, labels),
		duration:     histogram("inference_model_request_duration_seconds", "Time from a request's arrival to the last byte of its answer.", seconds),
		sizes:        histogram("inference_model_request_sizes", "Size of a request's body, in bytes.", prometheus.ExponentialBuckets(64, 2, 25)),
		firstByte:    histogram("mesos_scheduler_gateway_first_byte_seconds", "Time from a request's arrival to the first byte of its answer's body.", seconds),
		inputTokens:  histogram("inference_model_input_tokens", "Tokens of a request's prompt, if its answer tells them.", tokens),
		outputTokens: histogram("inference_model_output_tokens", "Tokens generated for a request, if its answer tells them.", tokens),
		waiting: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "mesos_scheduler_gateway_requests_waiting", Help: "Requests that wait for a service that autoscales to have an instance."}, labels[:1]),
		inFlight: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "mesos_scheduler_gateway_requests_in_flight", Help: "Requests sent to an instance whose answer has not ended."}, labels),
		answers: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "mesos_scheduler_gateway_answers_total", Help: "Requests by the HTTP status that they got, from an instance or from the gateway."}, append(labels, "code")),
		errors: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "mesos_scheduler_gateway_errors_total", Help: "Requests that were refused or that failed, by reason."}, append(labels, "reason")),
	}
}

// Dispatched records a request as it leaves for an instance. Ended must follow.
func (m *Gateway) Dispatched(model, target string, bodyBytes int) {
	m.requests.WithLabelValues(model, target).Inc()
	m.sizes.WithLabelValues(model, target).Observe(float64(bodyBytes))
	m.inFlight.WithLabelValues(model, target).Inc()
}

// FirstByte records how long a client waited for the start of its answer.
func (m *Gateway) FirstByte(model, target string, took time.Duration) {
	m.firstByte.WithLabelValues(model, target).Observe(took.Seconds())
}

// Tokens records what an answer told of its tokens. Zero is a count that it did not tell.
func (m *Gateway) Tokens(model, target string, input, output int) {
	if input > 0 {
		m.inputTokens.WithLabelValues(model, target).Observe(float64(input))
	}
	if output > 0 {
		m.outputTokens.WithLabelValues(model, target).Observe(float64(output))
	}
}

// Waiting records a request that waits for its model to start, until done is called.
func (m *Gateway) Waiting(model string) (done func()) {
	gauge := m.waiting.WithLabelValues(model)
	gauge.Inc()
	return gauge.Dec
}

// Ended records the end of a dispatched request, however it ended.
func (m *Gateway) Ended(model, target string, took time.Duration) {
	m.duration.WithLabelValues(model, target).Observe(took.Seconds())
	m.inFlight.WithLabelValues(model, target).Dec()
}

// Answered records the HTTP status that a request got, whether or not it reached an instance.
func (m *Gateway) Answered(model, target string, status int) {
	m.answers.WithLabelValues(model, target, strconv.Itoa(status)).Inc()
}

// Failed records a request that was refused, or that an instance failed.
func (m *Gateway) Failed(model, target, reason string) {
	m.errors.WithLabelValues(model, target, reason).Inc()
}
