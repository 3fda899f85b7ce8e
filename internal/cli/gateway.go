package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/mesos-scheduler/internal/gateway"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/metrics"
	"example.com/mesos-scheduler/scheduler"
)

const (
	largestGatewayBody   = 1 << 30
	largestGatewayBuffer = 1 << 40
)

// gatewayFlags set up the inference gateway.
type gatewayFlags struct {
	Gateway            string       `env:"SCHEDULER_GATEWAY" placeholder:"ADDR" help:"Take OpenAI-style inference requests on this address."`
	GatewayKeyFile     string       `env:"SCHEDULER_GATEWAY_KEY_FILE" placeholder:"FILE" help:"A file with the key that the gateway's clients must send."`
	GatewayMaxBody     string       `env:"SCHEDULER_GATEWAY_MAX_BODY" default:"64MiB" placeholder:"SIZE" help:"The largest body of a request (default: ${default})."`
	GatewayMaxBuffered string       `env:"SCHEDULER_GATEWAY_MAX_BUFFERED" placeholder:"SIZE" help:"The most that all bodies may hold at once (default: 4 of the largest, and at least 256MiB)."`
	GatewayDrain       job.Duration `env:"SCHEDULER_GATEWAY_DRAIN" default:"10s" placeholder:"TIME" help:"How long answers may go on when the scheduler stops (default: ${default})."`
}

// start serves the gateway, if it was asked for. Call stop before closing the
// scheduler, since the embedded cluster's instances end with that.
func (f *gatewayFlags) start(s *scheduler.Scheduler, registry *prometheus.Registry, logger *slog.Logger) (stop func(), err error) {
	if f.Gateway == "" {
		return func() {}, nil
	}
	config, err := f.gatewayConfig()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", f.Gateway)
	if err != nil {
		return nil, usagef("cannot serve the gateway: %w; give --gateway a free HOST:PORT", err)
	}
	if config.Key == "" && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		logger.Warn("whoever can reach the gateway can use its models; --gateway-key-file sets a key")
	}
	config.Directory, config.Metrics, config.Logger = s.Directory, metrics.NewGateway(registry), logger
	g := gateway.New(config)
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := g.Serve(listener); err != nil {
			logger.Error("the gateway has stopped", "error", err)
		}
	})
	fmt.Fprintf(os.Stderr, "gateway on http://%s/v1\n", listener.Addr())
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Duration(f.GatewayDrain))
		defer cancel()
		g.Shutdown(ctx)
		serving.Wait()
	}, nil
}

func (f *gatewayFlags) gatewayConfig() (config gateway.Config, err error) {
	if config.MaxBody, err = flagBytes("--gateway-max-body", f.GatewayMaxBody, largestGatewayBody); err != nil {
		return config, err
	}
	config.MaxBuffered = max(4*config.MaxBody, 256<<20)
	if f.GatewayMaxBuffered != "" {
		if config.MaxBuffered, err = flagBytes("--gateway-max-buffered", f.GatewayMaxBuffered, largestGatewayBuffer); err != nil {
			return config, err
		}
	}
	if config.MaxBuffered < 2*config.MaxBody {
		return config, usagef("--gateway-max-buffered must be at least twice --gateway-max-body, which is %s", f.GatewayMaxBody)
	}
	if f.GatewayKeyFile != "" {
		config.Key, err = readSecret("--gateway-key-file", f.GatewayKeyFile)
	}
	return config, err
}

func flagBytes(flag, text string, most float64) (int, error) {
	mib, err := job.ParseSize(text)
	if err != nil {
		return 0, usagef("%s: %w", flag, err)
	}
	size := mib * (1 << 20)
	if size < 1 || size > most {
		return 0, usagef("%s must be from 1B to %gGiB; a number without a unit is MiB", flag, most/(1<<30))
	}
	return int(size), nil
}
