package job

// Service keeps a number of instances of a job alive.
type Service struct {
	Instances int      `json:"instances"`
	Health    *Health  `json:"health,omitempty"`
	Metrics   *Metrics `json:"metrics,omitempty"`
	Models    *Models  `json:"models,omitempty"`
	// Autoscale, if set, lets the gateway's load change the number of instances. Instances is then the number to start with.
	Autoscale *Autoscale `json:"autoscale,omitempty"`
	// Drain is how long an instance lives on after it stops getting new requests.
	Drain Duration `json:"drain,omitempty"`
	// RolloutTimeout is how long a rollout waits for one new instance to be healthy.
	RolloutTimeout Duration `json:"rollout_timeout,omitempty"`
	// MaxExtra is how many instances beyond Instances a rollout may run. Nil is 1.
	MaxExtra *int `json:"max_extra,omitempty"`
	// MaxDown is how many healthy instances a rollout may be short of. Nil is 0,
	// or 1 where there is no room for an extra instance or MaxExtra allows none.
	MaxDown *int `json:"max_down,omitempty"`
}

// Health is a check that Mesos's executor runs: Command if set, else an HTTP
// GET of Path on Port, or with no Path a TCP connection to Port.
type Health struct {
	Command string `json:"command,omitempty"`
	Port    string `json:"port,omitempty"`
	Path    string `json:"path,omitempty"`
	// HTTPS makes the GET over TLS. The certificate is not verified.
	HTTPS    bool     `json:"https,omitempty"`
	Interval Duration `json:"interval,omitempty"`
	Timeout  Duration `json:"timeout,omitempty"`
	// Grace is how long failures are ignored before the first pass.
	Grace Duration `json:"grace,omitempty"`
	// Failures is how many checks in a row must fail before the instance is killed.
	Failures int `json:"failures,omitempty"`
}

// Metrics says where Prometheus scrapes an instance.
type Metrics struct {
	Port string `json:"port"`
	Path string `json:"path,omitempty"`
	// Interval is the time between scrapes. Zero leaves it to Prometheus.
	Interval Duration `json:"interval,omitempty"`
}

// Models names the models that an instance serves to the gateway.
type Models struct {
	Port  string   `json:"port"`
	Names []string `json:"names"`
	// KeySecret names the one of the job's secrets that the gateway sends to an instance as its API key.
	KeySecret string `json:"key_secret,omitempty"`
}

// Autoscale keeps from Min to Max instances, by the requests that the gateway has in flight for them.
type Autoscale struct {
	Min int `json:"min"`
	Max int `json:"max"`
	// Requests is how many one instance should have in flight.
	Requests int `json:"requests"`
	// Idle is how long an instance must not have been needed before it is given up.
	Idle Duration `json:"idle"`
}

// Route spreads the gateway's requests for Model over target models, by weight.
type Route struct {
	Model   string         `json:"model"`
	Targets map[string]int `json:"targets"`
}

// Set is what one job file holds, and what is submitted as a whole.
type Set struct {
	Jobs   []Spec  `json:"jobs"`
	Routes []Route `json:"routes,omitempty"`
}
