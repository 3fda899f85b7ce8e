// Package discovery tells Prometheus and tasks where services run. It needs no
// token, and reveals only addresses.
package discovery

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"example.com/mesos-scheduler/status"
)

// maxScrapeTimeout is Prometheus's default.
const maxScrapeTimeout = 10 * time.Second

// Handler serves /discovery/prometheus and /discovery/services/{name}.
func Handler(directory func() *status.Directory) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(http.ResponseWriter, *http.Request, *status.Directory)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if snapshot := directory(); snapshot.Recovered {
				serve(w, r, snapshot)
				return
			}
			// Prometheus keeps its targets on an error, but erases them on an empty list.
			w.Header().Set("Retry-After", "1")
			http.Error(w, "the scheduler is still finding out what runs", http.StatusServiceUnavailable)
		})
	}
	handle("GET /discovery/prometheus", serveTargets)
	handle("GET /discovery/services/{name}", serveAddresses)
	return mux
}

// targetGroup is an entry of Prometheus's http_sd format.
type targetGroup struct {
	Targets []string          `json:"targets"`
	Labels  map[string]string `json:"labels"`
}

func serveTargets(w http.ResponseWriter, _ *http.Request, directory *status.Directory) {
	groups := []targetGroup{}
	for _, name := range slices.Sorted(maps.Keys(directory.Services)) {
		for _, instance := range directory.Services[name].Instances {
			if instance.Running && instance.Metrics != nil {
				groups = append(groups, targetOf(name, instance))
			}
		}
	}
	writeJSON(w, groups)
}

func targetOf(service string, instance status.Instance) targetGroup {
	labels := map[string]string{
		"job": service,
		// Not the address, which changes at each restart and would start new series.
		"instance":         service + "/" + strconv.Itoa(instance.Index),
		"agent":            instance.Hostname,
		"__metrics_path__": instance.Metrics.Path,
	}
	// Prometheus escapes the path, so a query such as ?format=prometheus must go in labels of its own.
	if parsed, err := url.ParseRequestURI(instance.Metrics.Path); err == nil {
		labels["__metrics_path__"] = parsed.Path
		for name, values := range parsed.Query() {
			// One bad label would make Prometheus refuse the targets of every service.
			if label := model.ParamLabelPrefix + name; model.LegacyValidation.IsValidLabelName(label) {
				labels[label] = values[0]
			}
		}
	}
	if interval := time.Duration(instance.Metrics.Interval); interval > 0 {
		// Prometheus drops a target whose timeout, even an inherited one, is longer than its interval.
		labels["__scrape_interval__"] = model.Duration(interval).String()
		labels["__scrape_timeout__"] = model.Duration(min(interval, maxScrapeTimeout)).String()
	}
	return targetGroup{Targets: []string{instance.Addresses[instance.Metrics.Port]}, Labels: labels}
}

// addresses lists the healthy instances of a service by port name.
type addresses struct {
	Name      string              `json:"name"`
	Addresses map[string][]string `json:"addresses"`
}

func serveAddresses(w http.ResponseWriter, r *http.Request, directory *status.Directory) {
	found := addresses{Name: r.PathValue("name"), Addresses: map[string][]string{}}
	service, ok := directory.Services[found.Name]
	if !ok {
		http.Error(w, "there is no service of that name", http.StatusNotFound)
		return
	}
	for _, instance := range service.Instances {
		if instance.Health == status.HealthHealthy {
			for port, address := range instance.Addresses {
				found.Addresses[port] = append(found.Addresses[port], address)
			}
		}
	}
	writeJSON(w, found)
}

func writeJSON[Body []targetGroup | addresses](w http.ResponseWriter, body Body) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has left
}
