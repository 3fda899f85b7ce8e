# Run with: promtool test rules alerts_test.yml
# In each case what is in trouble must fire, and the others must not.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a restart is not an outage
    interval: 1m
    input_series:
      - series: 'up{job="mesos-scheduler",instance="bad"}'
        values: 0x5
      - series: 'up{job="mesos-scheduler",instance="restarted"}'
        values: 1 1 1 0 1 1
    alert_rule_test:
      - {alertname: SchedulerDown, eval_time: 1m, exp_alerts: []}
      - alertname: SchedulerDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: mesos-scheduler, instance: bad}
            exp_annotations:
              summary: "bad does not answer. Its tasks run on, but none start, and its gateway is down."

  - name: an election is not a disconnection
    interval: 1m
    input_series:
      - series: 'mesos_scheduler_connected{job="mesos-scheduler",instance="bad"}'
        values: 0x5
      - series: 'mesos_scheduler_connected{job="mesos-scheduler",instance="election"}'
        values: 1 1 1 0 1 1
    alert_rule_test:
      - {alertname: SchedulerDisconnected, eval_time: 1m, exp_alerts: []}
      - alertname: SchedulerDisconnected
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: mesos-scheduler, instance: bad}
            exp_annotations:
              summary: "bad is not subscribed to a master. `scheduler doctor` says why."

  - name: a service that starts, rolls or is scaled to zero is neither down nor short
    interval: 1m
    input_series:
      - series: 'mesos_scheduler_service_wanted_instances{service="down"}'
        values: 3x20
      - series: 'mesos_scheduler_service_healthy_instances{service="down"}'
        values: 0x20
      - series: 'mesos_scheduler_service_wanted_instances{service="short"}'
        values: 3x20
      - series: 'mesos_scheduler_service_healthy_instances{service="short"}'
        values: 2x20
      - series: 'mesos_scheduler_service_wanted_instances{service="starting"}'
        values: 3x20
      - series: 'mesos_scheduler_service_healthy_instances{service="starting"}'
        values: 0x3 3x17
      - series: 'mesos_scheduler_service_wanted_instances{service="rolling"}'
        values: 3x20
      - series: 'mesos_scheduler_service_healthy_instances{service="rolling"}'
        values: 3x10 2x10
      - series: 'mesos_scheduler_service_wanted_instances{service="zero"}'
        values: 0x20
      - series: 'mesos_scheduler_service_healthy_instances{service="zero"}'
        values: 0x20
    alert_rule_test:
      - {alertname: ServiceDown, eval_time: 3m, exp_alerts: []}
      - alertname: ServiceDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, service: down}
            exp_annotations:
              summary: "down has no healthy instance. `scheduler status down` says why."
      - alertname: ServiceShort
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, service: short}
            exp_annotations:
              summary: "short has fewer healthy instances than it wants. `scheduler status short` says why."

  - name: stopped rollouts, and services past the limit
    interval: 1m
    input_series:
      - series: 'mesos_scheduler_service_rollout_stopped{service="bad"}'
        values: 1x6
      - series: 'mesos_scheduler_service_rollout_stopped{service="mended"}'
        values: 1x2 0x4
      - series: 'mesos_scheduler_services_without_series{instance="bad"}'
        values: 7x6
      - series: 'mesos_scheduler_services_without_series{instance="small"}'
        values: 0x6
    alert_rule_test:
      - alertname: ServiceRolloutStopped
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, service: bad}
            exp_annotations:
              summary: "The rollout of bad has stopped. `scheduler history bad` says why."
      - alertname: ServicesUnwatched
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: "7 services of bad are past the limit on series, so no alert covers them."

  - name: no offers matter only while work waits
    interval: 1m
    input_series:
      - series: 'mesos_scheduler_wants_offers{job="mesos-scheduler",instance="bad"}'
        values: 1x20
      - series: 'mesos_scheduler_connected{job="mesos-scheduler",instance="bad"}'
        values: 1x20
      - series: 'example_scheduler_offers_received{job="mesos-scheduler",instance="bad"}'
        values: 7x20
      - series: 'mesos_scheduler_wants_offers{job="mesos-scheduler",instance="idle"}'
        values: 0x20
      - series: 'mesos_scheduler_connected{job="mesos-scheduler",instance="idle"}'
        values: 1x20
      - series: 'example_scheduler_offers_received{job="mesos-scheduler",instance="idle"}'
        values: 7x20
      - series: 'mesos_scheduler_wants_offers{job="mesos-scheduler",instance="offered"}'
        values: 1x20
      - series: 'mesos_scheduler_connected{job="mesos-scheduler",instance="offered"}'
        values: 1x20
      - series: 'example_scheduler_offers_received{job="mesos-scheduler",instance="offered"}'
        values: 7+1x20
      - series: 'mesos_scheduler_wants_offers{job="mesos-scheduler",instance="disconnected"}'
        values: 1x20
      - series: 'mesos_scheduler_connected{job="mesos-scheduler",instance="disconnected"}'
        values: 0x20
      - series: 'example_scheduler_offers_received{job="mesos-scheduler",instance="disconnected"}'
        values: 7x20
    alert_rule_test:
      - {alertname: SchedulerGetsNoOffers, eval_time: 9m, exp_alerts: []}
      - alertname: SchedulerGetsNoOffers
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: mesos-scheduler, instance: bad}
            exp_annotations:
              summary: "bad has tasks that wait, and gets no offers. The cluster is full, or its role has no share."

  - name: calls fail
    interval: 1m
    input_series:
      - series: 'example_scheduler_call_count{job="mesos-scheduler",instance="bad",type="accept"}'
        values: 100+100x15
      - series: 'example_scheduler_call_error_count{job="mesos-scheduler",instance="bad",type="accept"}'
        values: 20+20x15
      - series: 'example_scheduler_call_count{job="mesos-scheduler",instance="rare",type="accept"}'
        values: 100+100x15
      - series: 'example_scheduler_call_error_count{job="mesos-scheduler",instance="rare",type="accept"}'
        values: 1+1x15
      - series: 'example_scheduler_call_count{job="mesos-scheduler",instance="disconnected",type="subscribe"}'
        values: 100+100x15
      - series: 'example_scheduler_call_error_count{job="mesos-scheduler",instance="disconnected",type="subscribe"}'
        values: 100+100x15
    alert_rule_test:
      - {alertname: SchedulerCallsFail, eval_time: 4m, exp_alerts: []}
      - alertname: SchedulerCallsFail
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: mesos-scheduler, instance: bad}
            exp_annotations:
              summary: "20% of the calls of bad to the master fail. See its log."

  - name: attempts fail
    interval: 1m
    input_series:
      - series: 'mesos_scheduler_attempts_ended_total{job="mesos-scheduler",instance="bad",outcome="succeeded"}'
        values: 0+10x30
      - series: 'mesos_scheduler_attempts_ended_total{job="mesos-scheduler",instance="bad",outcome="failed"}'
        values: 0+5x30
      - series: 'mesos_scheduler_attempts_ended_total{job="mesos-scheduler",instance="bad",outcome="lost"}'
        values: 0+5x30
      - series: 'mesos_scheduler_attempts_ended_total{job="mesos-scheduler",instance="busy",outcome="succeeded"}'
        values: 0+100x30
      - series: 'mesos_scheduler_attempts_ended_total{job="mesos-scheduler",instance="busy",outcome="failed"}'
        values: 0+5x30
      - series: 'mesos_scheduler_attempts_ended_total{job="mesos-scheduler",instance="quiet",outcome="failed"}'
        values: 0x10 1x20
      - series: 'mesos_scheduler_attempts_ended_total{job="mesos-scheduler",instance="cancelled",outcome="killed"}'
        values: 0+100x30
    alert_rule_test:
      - {alertname: SchedulerTasksFail, eval_time: 4m, exp_alerts: []}
      - alertname: SchedulerTasksFail
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: mesos-scheduler, instance: bad}
            exp_annotations:
              summary: "50% of the attempts of bad fail or are lost. `scheduler status JOB` groups the causes."

  - name: the store is slow
    interval: 1m
    input_series:
      - series: 'mesos_scheduler_store_commit_seconds_bucket{job="mesos-scheduler",instance="bad",le="0.256"}'
        values: 0+50x15
      - series: 'mesos_scheduler_store_commit_seconds_bucket{job="mesos-scheduler",instance="bad",le="1.024"}'
        values: 0+100x15
      - series: 'mesos_scheduler_store_commit_seconds_bucket{job="mesos-scheduler",instance="bad",le="+Inf"}'
        values: 0+100x15
      - series: 'mesos_scheduler_store_commit_seconds_bucket{job="mesos-scheduler",instance="fast",le="0.256"}'
        values: 0+99x15
      - series: 'mesos_scheduler_store_commit_seconds_bucket{job="mesos-scheduler",instance="fast",le="1.024"}'
        values: 0+100x15
      - series: 'mesos_scheduler_store_commit_seconds_bucket{job="mesos-scheduler",instance="fast",le="+Inf"}'
        values: 0+100x15
    alert_rule_test:
      - {alertname: SchedulerStoreSlow, eval_time: 4m, exp_alerts: []}
      - alertname: SchedulerStoreSlow
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: mesos-scheduler, instance: bad}
            exp_annotations:
              summary: "Commits of bad take over half a second, and each launch waits for one. Look at the disk under --state."

  - name: a restored state is held, and so not connected
    interval: 1m
    input_series:
      - series: 'mesos_scheduler_held{job="mesos-scheduler",instance="restored"}'
        values: 1x5
      - series: 'mesos_scheduler_connected{job="mesos-scheduler",instance="restored"}'
        values: 0x5
    alert_rule_test:
      - {alertname: SchedulerDisconnected, eval_time: 3m, exp_alerts: []}
      - alertname: SchedulerHeld
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: mesos-scheduler, instance: restored}
            exp_annotations:
              summary: "restored has a state that was restored or copied, and waits for an admin. See `scheduler take-over`."

  - name: one peer is cut off, and another is slow
    interval: 1m
    input_series:
      - series: 'mesos_scheduler_peer_has_leader{instance="cut"}'
        values: 0x8
      - series: 'mesos_scheduler_peer_has_leader{instance="elected"}'
        values: 1 0 1x6
      - series: 'mesos_scheduler_member_answering{peer="cut"}'
        values: 0x8
      - series: 'mesos_scheduler_member_behind_commits{peer="cut"}'
        values: 5000x8
      - series: 'mesos_scheduler_member_answering{peer="slow"}'
        values: 1x8
      - series: 'mesos_scheduler_member_behind_commits{peer="slow"}'
        values: 2000x8
    alert_rule_test:
      - alertname: PeersHaveNoLeader
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: cut}
            exp_annotations: {summary: "cut finds no leader among its peers. Its /readyz says why."}
      - alertname: PeerSilent
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, peer: cut}
            exp_annotations: {summary: "The peer at cut does not answer its leader, so the group can bear one fault less."}
      - alertname: PeerBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, peer: slow}
            exp_annotations: {summary: "The peer at slow is 2000 commits behind. Look at its disk and its network."}

  - name: the disk is nearly full
    interval: 1m
    input_series:
      - series: 'mesos_scheduler_short_of_room{job="mesos-scheduler",instance="bad"}'
        values: 1x5
      - series: 'mesos_scheduler_short_of_room{job="mesos-scheduler",instance="freed"}'
        values: 1 1 0 1 0 0
    alert_rule_test:
      - {alertname: SchedulerShortOfRoom, eval_time: 1m, exp_alerts: []}
      - alertname: SchedulerShortOfRoom
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: mesos-scheduler, instance: bad}
            exp_annotations:
              summary: "bad takes no new work, since the disk under --state is nearly full. Delete jobs, or free some room."

  - name: a model has no instance, so nothing is dispatched
    interval: 1m
    input_series:
      - series: 'mesos_scheduler_gateway_errors_total{job="mesos-scheduler",instance="bad",model_name="chat",reason="no_healthy_instance"}'
        values: 0+10x15
      - series: 'mesos_scheduler_gateway_errors_total{job="mesos-scheduler",instance="typos",reason="model_not_found"}'
        values: 0+100x15
      - series: 'inference_model_request_total{job="mesos-scheduler",instance="typos",model_name="chat",target_model_name="v1"}'
        values: 0+100x15
    alert_rule_test:
      - {alertname: GatewayRequestsFail, eval_time: 4m, exp_alerts: []}
      - alertname: GatewayRequestsFail
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: mesos-scheduler, instance: bad, model_name: chat}
            exp_annotations:
              summary: "100% of the requests for chat fail. `scheduler status` shows its instances."

  - name: instances answer with errors
    interval: 1m
    input_series:
      - series: 'inference_model_request_total{job="mesos-scheduler",instance="bad",model_name="chat",target_model_name="v1"}'
        values: 0+100x15
      - series: 'mesos_scheduler_gateway_errors_total{job="mesos-scheduler",instance="bad",model_name="chat",target_model_name="v1",reason="instance_error"}'
        values: 0+25x15
      - series: 'inference_model_request_total{job="mesos-scheduler",instance="rare",model_name="chat",target_model_name="v1"}'
        values: 0+100x15
      - series: 'mesos_scheduler_gateway_errors_total{job="mesos-scheduler",instance="rare",model_name="chat",target_model_name="v1",reason="instance_error"}'
        values: 0+1x15
    alert_rule_test:
      - {alertname: GatewayRequestsFail, eval_time: 4m, exp_alerts: []}
      - alertname: GatewayRequestsFail
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: mesos-scheduler, instance: bad, model_name: chat}
            exp_annotations:
              summary: "25% of the requests for chat fail. `scheduler status` shows its instances."

  - name: a firing fails, and another schedule only skips
    interval: 1m
    input_series:
      - series: 'mesos_scheduler_schedule_last_result{job="mesos-scheduler",instance="a",schedule="nightly",result="failed"}'
        values: _x3 1x5 stale
      - series: 'mesos_scheduler_schedule_last_result{job="mesos-scheduler",instance="a",schedule="fine",result="succeeded"}'
        values: 1x15
      - series: 'mesos_scheduler_schedule_skipped_in_a_row{job="mesos-scheduler",instance="a",schedule="stuck"}'
        values: 0+1x15
      - series: 'mesos_scheduler_schedule_skipped_in_a_row{job="mesos-scheduler",instance="a",schedule="fine"}'
        values: 0 1 2 0 1 2 0 1 2 0 1 2
      - series: 'mesos_scheduler_schedule_skipped_in_a_row{job="mesos-scheduler",instance="a",schedule="paused"}'
        values: 5x15
      - series: 'mesos_scheduler_schedule_next_timestamp_seconds{job="mesos-scheduler",instance="a",schedule="stuck"}'
        values: 60+60x15
      - series: 'mesos_scheduler_schedule_next_timestamp_seconds{job="mesos-scheduler",instance="a",schedule="fine"}'
        values: 60+60x15
      - series: 'mesos_scheduler_schedule_next_timestamp_seconds{job="mesos-scheduler",instance="a",schedule="paused"}'
        values: 0x15
    alert_rule_test:
      - {alertname: ScheduleFailed, eval_time: 2m, exp_alerts: []}
      - alertname: ScheduleFailed
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: mesos-scheduler, instance: a, schedule: nightly, result: failed}
            exp_annotations:
              summary: "The last firing of nightly failed. `scheduler status nightly` says why."
      - {alertname: ScheduleFailed, eval_time: 12m, exp_alerts: []}
      - {alertname: ScheduleSkips, eval_time: 2m, exp_alerts: []}
      - alertname: ScheduleSkips
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, job: mesos-scheduler, instance: a, schedule: stuck}
            exp_annotations:
              summary: "stuck has skipped 8 firings in a row. `scheduler status stuck` says why."

  - name: a webhook that takes nothing for a while
    interval: 1m
    input_series:
      - series: 'mesos_scheduler_webhook_delay_seconds{job="mesos-scheduler",instance="a"}'
        values: 0+60x14 0x5
    alert_rule_test:
      - {alertname: WebhookBehind, eval_time: 9m, exp_alerts: []}
      - alertname: WebhookBehind
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: mesos-scheduler, instance: a}
            exp_annotations:
              summary: "The webhook of a is over 10 minutes behind, so failures go unheard. The scheduler's log says why."
      - {alertname: WebhookBehind, eval_time: 17m, exp_alerts: []}
