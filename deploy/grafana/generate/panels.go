package main

import (
	"fmt"
	"strings"
)

type row struct {
	title string
	// repeat names a variable, for each value of which the row is shown.
	repeat string
	panels []panel
}

type panel struct {
	title, unit string
	queries     []query
}

type query struct{ legend, expr string }

const (
	example = "example_scheduler_"
	own     = "mesos_scheduler_"
	ofModel = `model_name=~"$model"`
)

// Grafana's names for units.
const (
	count        = "short"
	fraction     = "percentunit"
	perSecond    = "ops"
	seconds      = "s"
	microseconds = "µs"
	bytes        = "bytes"
	mebibytes    = "mbytes"
)

func rows() []row {
	return []row{
		{title: "Work", panels: []panel{
			{"Tasks", count, []query{{"{{state}}", series(own + "tasks")}}},
			{"Jobs", count, []query{{"{{state}}", series(own + "jobs")}}},
			{"Launches and finishes", perSecond, []query{{"launched", rate(example + "tasks_launched")}, {"finished", rate(example + "tasks_finished")}}},
			{"Attempts ended", perSecond, []query{{"{{outcome}}", rate(own + "attempts_ended_total")}}},
			{"Displaced attempts", perSecond, []query{{"displaced", rate(own + "attempts_displaced_total")}}},
			{"Cache lookups", perSecond, []query{{"{{result}}", rate(own + "cache_lookups_total")}}},
			{"Wait before launch", seconds, percentiles(own + "task_wait_seconds")},
			{"Launches per round of offers", count, []query{{"{{quantile}}", series(example + "tasks_launched_per_cycle")}}},
		}},
		{title: "Offers and resources", panels: []panel{
			{"Offers", perSecond, []query{{"received", rate(example + "offers_received")}, {"declined", rate(example + "offers_declined")}}},
			{"Time between offers", seconds, percentiles(own + "offer_interval_seconds")},
			{"Median offer: CPUs and GPUs", count, []query{{"{{type}}", series(example+"offered_resources", `quantile="0.5"`, `type=~"cpus|gpus"`)}}},
			{"Median offer: memory and disk", mebibytes, []query{{"{{type}}", series(example+"offered_resources", `quantile="0.5"`, `type=~"mem|disk"`)}}},
			{"In use: CPUs and GPUs", count, []query{{"cpus", series(own + "used_cpus")}, {"gpus", series(own + "used_gpus")}}},
			{"In use: memory and disk", bytes, []query{{"memory", series(own + "used_memory_bytes")}, {"disk", series(own + "used_disk_bytes")}}},
		}},
		{title: "Master", panels: []panel{
			{"Calls", perSecond, []query{{"{{type}}", rate(example + "call_count")}}},
			{"Failed calls", perSecond, []query{{"{{type}}", rate(example + "call_error_count")}}},
			{"Call latency, p99", microseconds, []query{{"{{type}}", series(example+"call_latency", `quantile="0.99"`)}}},
			{"Events", perSecond, []query{{"{{type}}", rate(example + "event_received_count")}}},
			{"Events not handled", perSecond, []query{{"{{type}}", rate(example + "event_error_count")}}},
			{"Event latency, p99", microseconds, []query{{"{{type}}", series(example+"event_received_latency", `quantile="0.99"`)}}},
		}},
		{title: "Scheduler", panels: []panel{
			{"State", count, []query{{"connected", series(own + "connected")}, {"wants offers", series(own + "wants_offers")},
				{"short of room", series(own + "short_of_room")}, {"held", series(own + "held")}}},
			{"Agents and workers", count, []query{{"agents", series(own + "agents")}, {"workers", series(own + "workers")}}},
			{"Commits to the store", seconds, percentiles(own + "store_commit_seconds")},
			{"Artifact downloads", perSecond, []query{{"downloads", rate(example + "artifact_downloads")}}},
			// Prometheus keeps the label job for itself, and renames the metric's own.
			{"Starts of background workers", count, []query{{"{{exported_job}}", series(example+"job_start_count", `exported_job!=""`)}}},
		}},
		{title: "Services and gateway", panels: []panel{
			{"Instances", count, []query{{"{{service}} healthy", series(own + "service_healthy_instances")}, {"{{service}} wanted", series(own + "service_wanted_instances")}}},
			{"Stopped rollouts", count, []query{{"{{service}}", series(own + "service_rollout_stopped")}, {"services without series", series(own + "services_without_series")}}},
			{"Instances that answer scrapes", count, []query{{"{{job}}", `sum by (job) (up{agent!=""})`}}},
			{"Requests", perSecond, []query{{"{{model_name}}", sumBy("model_name", rate("inference_model_request_total"))}}},
			{"Requests refused before routing", perSecond, []query{{"{{reason}}", sumBy("reason", rate(own+"gateway_errors_total", `model_name=""`))}}},
		}},
		{title: "Peers", panels: []panel{
			{"This peer", count, []query{{"leads", series(own + "peer_leading")}, {"has a leader", series(own + "peer_has_leader")}}},
			{"Commits applied", perSecond, []query{{"commits", "deriv(" + series(own+"peer_commits") + "[$__rate_interval])"}}},
			{"Members", count, []query{{"{{peer}} answers", series(own + "member_answering")}, {"{{peer}} votes", series(own + "member_voting")}}},
			{"Commits behind the leader", count, []query{{"{{peer}}", series(own + "member_behind_commits")}}},
		}},
		{title: "Webhook", panels: []panel{
			{"Posts in the last hour", count, []query{{"{{result}}", sumBy("result", "increase("+series(own+"webhook_posts_total")+"[1h])")}}},
			{"Oldest event not yet posted", seconds, []query{{"age", series(own + "webhook_delay_seconds")}}},
		}},
		{title: "Schedules", panels: []panel{
			{"Schedules by last result", count, []query{{"stored", series(own + "schedules")}, {"{{result}}", sumBy("result", series(own+"schedule_last_result"))}}},
			{"Longest since a success", seconds, []query{{"{{schedule}}", "topk(10, time() - (" + series(own+"schedule_last_success_timestamp_seconds") + " > 0))"}}},
			{"Soonest to fire", seconds, []query{{"{{schedule}}", "bottomk(10, (" + series(own+"schedule_next_timestamp_seconds") + " > 0) - time())"}}},
			{"Skipped in a row", count, []query{{"{{schedule}}", "topk(10, " + series(own+"schedule_skipped_in_a_row") + ")"}}},
		}},
		{title: "Users", panels: []panel{
			{"Largest shares", fraction, []query{{"{{user}}", "topk(10, " + series(own+"user_share_ratio") + ")"}}},
			{"Nearest to a quota", fraction, []query{{"{{user}} {{resource}}", "topk(10, " + series(own+"user_used") + " / (" + series(own+"user_quota") + " > 0))"}}},
			{"CPU and GPU time held", seconds, []query{{"{{user}} {{resource}}", "topk(10, " + series(own+"user_spent_seconds") + ")"}}},
		}},
		{title: "Model $model", repeat: "model", panels: []panel{
			{"Requests", perSecond, []query{{"{{target_model_name}}", rate("inference_model_request_total", ofModel)}}},
			{"Answers by status", perSecond, []query{{"{{code}}", sumBy("code", rate(own+"gateway_answers_total", ofModel))}}},
			{"Errors", perSecond, []query{{"{{reason}}", sumBy("reason", rate(own+"gateway_errors_total", ofModel))}}},
			{"In flight", count, []query{{"{{target_model_name}}", series(own+"gateway_requests_in_flight", ofModel)},
				{"waiting for an instance", series(own+"gateway_requests_waiting", ofModel)}}},
			{"Time to the first byte", seconds, percentiles(own+"gateway_first_byte_seconds", ofModel)},
			{"Time to the last byte", seconds, percentiles("inference_model_request_duration_seconds", ofModel)},
			{"Size of requests", bytes, percentiles("inference_model_request_sizes", ofModel)},
			{"Tokens", perSecond, []query{{"input", "sum(" + rate("inference_model_input_tokens_sum", ofModel) + ")"},
				{"output", "sum(" + rate("inference_model_output_tokens_sum", ofModel) + ")"}}},
			{"Input tokens of a request", count, percentiles("inference_model_input_tokens", ofModel)},
			{"Output tokens of a request", count, percentiles("inference_model_output_tokens", ofModel)},
		}},
	}
}

// series selects a metric of the chosen scheduler.
func series(metric string, matchers ...string) string {
	return metric + "{" + strings.Join(append([]string{`instance="$instance"`}, matchers...), ",") + "}"
}

func rate(metric string, matchers ...string) string {
	return "rate(" + series(metric, matchers...) + "[$__rate_interval])"
}

func sumBy(label, expr string) string { return "sum by (" + label + ") (" + expr + ")" }

func percentiles(histogram string, matchers ...string) (queries []query) {
	for _, p := range []float64{50, 90, 99} {
		queries = append(queries, query{fmt.Sprint("p", p), fmt.Sprintf("histogram_quantile(%g, %s)", p/100, sumBy("le", rate(histogram+"_bucket", matchers...)))})
	}
	return queries
}
