package cli

import (
	"time"

	"example.com/mesos-scheduler/internal/server"
	"example.com/mesos-scheduler/job"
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

func (f *gatewayFlags) gatewayConfig() (config server.GatewayConfig, err error) {
	config.Listen, config.Drain = f.Gateway, time.Duration(f.GatewayDrain)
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
