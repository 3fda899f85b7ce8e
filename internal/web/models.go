package web

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"example.com/mesos-scheduler/internal/web/chart"
	"example.com/mesos-scheduler/status"
)

// recentPeriod is what a model's figures cover. Its charts go back further.
const recentPeriod = 5 * time.Minute

// figures sum up some of the gateway's traffic. One that cannot be told is NaN.
type figures struct {
	// Rate and InFlight are the last points of their charts. The rest is of the last Period.
	Rate, InFlight            float64
	Period                    time.Duration
	Requests, Errors          int
	InputTokens, OutputTokens int
	Classes                   []classRow
	P50, P90, P99             float64
	FirstByte, Size           float64
}

// ErrorPercent is the share of the requests that went wrong.
func (f figures) ErrorPercent() float64 { return percentOf(f.Errors, f.Requests) }

func percentOf(part, whole int) float64 { return min(100*float64(part)/float64(max(whole, 1)), 100) }

// classRow counts the answers of a class: in the figures' period, and since the scheduler started.
type classRow struct {
	Name        string
	IsError     bool
	Recent, All int
	Percent     float64
}

func recentFigures(w window, selected func(flow) bool) figures {
	before, after := w.recent(recentPeriod)
	t, all := trafficBetween(before, after, selected), trafficBetween(&sample{}, after, selected)
	f := figures{Rate: math.NaN(), InFlight: t.inFlight, Period: after.at.Sub(before.at).Round(time.Second),
		Requests: int(t.allAnswers()), Errors: int(t.allErrors()), InputTokens: int(t.inputTokens), OutputTokens: int(t.outputTokens),
		P50: t.duration.quantile(0.5), P90: t.duration.quantile(0.9), P99: t.duration.quantile(0.99),
		FirstByte: t.firstByte.quantile(0.5), Size: t.size.quantile(0.5)}
	for class := range answerClasses {
		recent := int(t.answers[class])
		f.Classes = append(f.Classes, classRow{class.String(), class.isError(), recent, int(all.answers[class]), percentOf(recent, f.Requests)})
	}
	if last := len(w.samples) - 1; last > 0 {
		latest := trafficBetween(w.base(last), after, selected)
		f.Rate = latest.allAnswers() / after.at.Sub(w.base(last).at).Seconds()
	}
	return f
}

type modelsPage struct {
	Models []modelRow
	// Unnamed are the requests that were refused before their model was known.
	Unnamed figures
	Charts  []chart.Chart
	Pager   pager
}

type modelRow struct {
	Name    string
	IsRoute bool
	// Undeclared is true for a route's target that no service names.
	Undeclared bool
	// Healthy counts the instances that serve it or, for a route, its targets.
	Healthy int
	// Asleep is true if a request would wake a service that serves it.
	Asleep  bool
	Figures figures
}

// modelRows returns every model that a service or a route names, sorted and without figures.
func modelRows(directory *status.Directory) []modelRow {
	healthy := healthyByModel(directory)
	asleep := map[string]bool{}
	for _, service := range directory.Services {
		if service.Asleep() {
			for _, model := range service.Autoscale.Models {
				asleep[model] = true
			}
		}
	}
	rows := map[string]modelRow{}
	for _, name := range directory.Models {
		rows[name] = modelRow{Name: name, Healthy: healthy[name], Asleep: asleep[name]}
	}
	for _, route := range directory.Routes {
		row := modelRow{Name: route.Model, IsRoute: true}
		for target, weight := range route.Targets {
			if _, listed := rows[target]; !listed {
				rows[target] = modelRow{Name: target, Undeclared: true}
			}
			if weight > 0 {
				row.Healthy, row.Asleep = row.Healthy+healthy[target], row.Asleep || asleep[target]
			}
		}
		rows[route.Model] = row
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b modelRow) int { return cmp.Compare(a.Name, b.Name) })
}

func (d *Dashboard) models(r *http.Request) (p modelsPage, err error) {
	w := d.history.window()
	p.Models, p.Pager, err = paginate(r, modelRows(d.scheduler.Directory()), pageRows)
	for i, row := range p.Models {
		p.Models[i].Figures = recentFigures(w, func(f flow) bool { return f.touches(row.Name) })
	}
	p.Unnamed = recentFigures(w, func(f flow) bool { return f.Model == "" })
	p.Charts = trafficCharts(w, func(flow) bool { return true })
	return p, err
}

type modelPage struct {
	modelRow
	Charts []chart.Chart
	Flows  []flowRow
	// Routes are those that it is, or is a target of.
	Routes []routeView
}

type flowRow struct {
	flow
	Figures figures
}

func (d *Dashboard) model(r *http.Request) (p modelPage, err error) {
	name, directory := r.PathValue("model"), d.scheduler.Directory()
	rows := modelRows(directory)
	i := slices.IndexFunc(rows, func(row modelRow) bool { return row.Name == name })
	if i < 0 {
		return p, refuse(http.StatusNotFound, "no service declares the model %q, and no route names it", name)
	}
	w, selected := d.history.window(), func(f flow) bool { return f.touches(name) }
	p.modelRow = rows[i]
	p.Figures, p.Charts = recentFigures(w, selected), trafficCharts(w, selected)

	_, now := w.recent(0)
	for key, t := range now.traffic {
		if selected(key) && t.requests+t.allAnswers() > 0 {
			p.Flows = append(p.Flows, flowRow{key, recentFigures(w, func(f flow) bool { return f == key })})
		}
	}
	slices.SortFunc(p.Flows, func(a, b flowRow) int { return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(a.Target, b.Target)) })
	p.Routes = slices.DeleteFunc(routeViews(directory), func(route routeView) bool {
		return route.Model != name && !slices.ContainsFunc(route.Targets, func(t targetView) bool { return t.Model == name })
	})
	return p, nil
}

func trafficCharts(w window, selected func(flow) bool) []chart.Chart {
	// Each step is summed once, for all the series.
	steps, reasons := map[*sample]*traffic{}, map[string]float64{}
	for i, s := range w.samples {
		steps[s] = new(trafficBetween(w.base(i), s, selected))
		for reason, n := range steps[s].errors {
			if n > 0 {
				reasons[reason] += n
			}
		}
	}
	rate := func(name, class string, n func(*traffic) float64) chart.Series {
		return w.change(name, class, func(before, after *sample) float64 { return n(steps[after]) / after.at.Sub(before.at).Seconds() })
	}
	percentiles := func(title string, unit chart.Unit, of func(*traffic) histogram) chart.Chart {
		series := func(name, class string, q float64) chart.Series {
			return w.level(name, class, func(s *sample) float64 { return of(steps[s]).quantile(q) })
		}
		return w.Lines(title, "", unit, series("p50", "first", 0.5), series("p90", "second", 0.9), series("p99", "third", 0.99))
	}

	// The last point of the first series is the rate that the page gives as a figure.
	answers := []chart.Series{rate("all", "first", (*traffic).allAnswers)}
	for class, line := range []string{answeredWell: "good", clientError: "second", rateLimited: "third", serverError: "bad"} {
		answers = append(answers, rate(answerClass(class).String(), line, func(t *traffic) float64 { return t.answers[class] }))
	}
	errors := []chart.Series{rate("all", "first", (*traffic).allErrors)}
	commonest := slices.SortedFunc(maps.Keys(reasons), func(a, b string) int { return cmp.Or(cmp.Compare(reasons[b], reasons[a]), cmp.Compare(a, b)) })
	lines := []string{"bad", "second", "third"}
	for i, reason := range commonest[:min(len(commonest), len(lines))] {
		errors = append(errors, rate(reason, lines[i], func(t *traffic) float64 { return t.errors[reason] }))
	}
	return []chart.Chart{
		w.Lines("Requests", "per second, by answer", chart.Number, answers...),
		w.Lines("Errors", "per second", chart.Number, errors...),
		w.Lines("Requests in flight", "", chart.Count, w.level("in flight", "first", func(s *sample) float64 { return steps[s].inFlight }),
			w.level("waiting for an instance", "second", func(s *sample) float64 { return steps[s].waiting })),
		percentiles("Time to first byte", chart.Seconds, func(t *traffic) histogram { return t.firstByte }),
		percentiles("Time to last byte", chart.Seconds, func(t *traffic) histogram { return t.duration }),
		percentiles("Request size", chart.Bytes, func(t *traffic) histogram { return t.size }),
		w.Lines("Input tokens", "per second", chart.Number, rate("input", "first", func(t *traffic) float64 { return t.inputTokens })),
		w.Lines("Output tokens", "per second", chart.Number, rate("output", "first", func(t *traffic) float64 { return t.outputTokens })),
	}
}
