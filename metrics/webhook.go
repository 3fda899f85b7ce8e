package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type webhook struct {
	taken, failed prometheus.Counter
	waitsSince    atomic.Pointer[time.Time]
}

func newWebhook(factory promauto.Factory) *webhook {
	posts := factory.NewCounterVec(prometheus.CounterOpts{Name: "mesos_scheduler_webhook_posts_total", Help: "Tries to post an event to the webhook, by result."},
		[]string{"result"})
	w := &webhook{taken: posts.WithLabelValues("taken"), failed: posts.WithLabelValues("failed")}
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "mesos_scheduler_webhook_delay_seconds", Help: "Age of the oldest event that the webhook has yet to take, or 0."},
		func() float64 {
			if since := w.waitsSince.Load(); since != nil && !since.IsZero() {
				return max(time.Since(*since).Seconds(), 0)
			}
			return 0
		})
	return w
}

// WebhookPosted records a try to post an event.
func (m *Scheduler) WebhookPosted(taken bool) {
	if taken {
		m.webhook.taken.Inc()
	} else {
		m.webhook.failed.Inc()
	}
}

// WebhookWaits sets the time of the oldest event that has yet to be posted. Zero means that there is none.
func (m *Scheduler) WebhookWaits(since time.Time) { m.webhook.waitsSince.Store(&since) }
