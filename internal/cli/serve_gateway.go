package cli

import (
	"time"

	"example.com/mesos-scheduler/internal/gateway"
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
	GatewayTLSCert     string       `name:"gateway-tls-cert" env:"SCHEDULER_GATEWAY_TLS_CERT" placeholder:"FILE" help:"Serve https there, with the certificate chain in this PEM file."`
	GatewayTLSKey      string       `name:"gateway-tls-key" env:"SCHEDULER_GATEWAY_TLS_KEY" placeholder:"FILE" help:"The certificate's private key."`
	GatewayOrigin      []string     `env:"SCHEDULER_GATEWAY_ORIGIN" placeholder:"ORIGIN" help:"Let web pages from here use it, as in https://chat.example.com, or * for all."`
	GatewayPath        []string     `env:"SCHEDULER_GATEWAY_PATH" placeholder:"PATH" help:"Pass POST requests for this path on too, besides the usual inference routes."`
	GatewayNoAffinity  bool         `env:"SCHEDULER_GATEWAY_NO_AFFINITY" help:"Choose an instance by its load alone, and not by the prompts that it has had."`
	GatewayWakeTimeout job.Duration `env:"SCHEDULER_GATEWAY_WAKE_TIMEOUT" default:"5m" placeholder:"TIME" help:"How long a request waits for a sleeping model to start (default: ${default})."`
	GatewayMaxWaiting  int          `env:"SCHEDULER_GATEWAY_MAX_WAITING" default:"1000" placeholder:"N" help:"How many requests may wait so for one service (default: ${default})."`
	GatewayMaxBody     string       `env:"SCHEDULER_GATEWAY_MAX_BODY" default:"64MiB" placeholder:"SIZE" help:"The largest body of a request (default: ${default})."`
	GatewayMaxBuffered string       `env:"SCHEDULER_GATEWAY_MAX_BUFFERED" placeholder:"SIZE" help:"The most that all bodies may hold at once (default: 4 of the largest, and at least 256MiB)."`
	GatewayDrain       job.Duration `env:"SCHEDULER_GATEWAY_DRAIN" default:"10s" placeholder:"TIME" help:"How long answers may go on when the scheduler stops (default: ${default})."`
}

func (f *gatewayFlags) gatewayConfig() (config server.GatewayConfig, err error) {
	config.Listen, config.Drain = f.Gateway, time.Duration(f.GatewayDrain)
	config.NoAffinity, config.WakeTimeout, config.MaxWaiting = f.GatewayNoAffinity, time.Duration(f.GatewayWakeTimeout), f.GatewayMaxWaiting
	if config.MaxWaiting < 0 {
		return config, usagef("--gateway-max-waiting cannot be negative")
	}
	if err := f.readAccess(&config); err != nil {
		return config, err
	}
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
	return config, nil
}

// readAccess sets who may ask the gateway for what.
func (f *gatewayFlags) readAccess(config *server.GatewayConfig) (err error) {
	for _, path := range f.GatewayPath {
		if err := gateway.CheckPath(path); err != nil {
			return usagef("--gateway-path %q: %w", path, err)
		}
		config.Paths = append(config.Paths, path)
	}
	for _, text := range f.GatewayOrigin {
		origin, err := gateway.ParseOrigin(text)
		if err != nil {
			return usagef("--gateway-origin %q: %w", text, err)
		}
		config.Origins = append(config.Origins, origin)
	}
	if config.TLS, err = loadTLS("--gateway-tls", f.GatewayTLSCert, f.GatewayTLSKey); err == nil && f.GatewayKeyFile != "" {
		config.Key, err = readSecret("--gateway-key-file", f.GatewayKeyFile)
	}
	return err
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
