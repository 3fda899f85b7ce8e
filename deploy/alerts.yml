groups:
  - name: mesos-scheduler
    rules:
      - alert: SchedulerDown
        expr: up{job="mesos-scheduler"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. Its tasks run on, but none start, and its gateway is down."

      - alert: SchedulerDisconnected
        expr: mesos_scheduler_connected == 0 unless mesos_scheduler_held == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not subscribed to a master. `scheduler doctor` says why."

      - alert: SchedulerHeld
        expr: mesos_scheduler_held == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has a state that was restored or copied, and waits for an admin. See `scheduler take-over`."

      - alert: PeersHaveNoLeader
        expr: mesos_scheduler_peer_has_leader == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} finds no leader among its peers. Its /readyz says why."

      - alert: PeerSilent
        expr: mesos_scheduler_member_answering == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The peer at {{ $labels.peer }} does not answer its leader, so the group can bear one fault less."

      - alert: PeerBehind
        expr: mesos_scheduler_member_behind_commits > 1000 and mesos_scheduler_member_answering == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The peer at {{ $labels.peer }} is {{ $value }} commits behind. Look at its disk and its network."

      - alert: SchedulerGetsNoOffers
        expr: |
          mesos_scheduler_wants_offers == 1
          and mesos_scheduler_connected == 1
          and increase(example_scheduler_offers_received[5m]) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has tasks that wait, and gets no offers. The cluster is full, or its role has no share."

      - alert: SchedulerCallsFail
        expr: |
          sum without (type) (rate(example_scheduler_call_error_count{type!="subscribe"}[5m]))
          / sum without (type) (rate(example_scheduler_call_count{type!="subscribe"}[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls of {{ $labels.instance }} to the master fail. See its log."

      - alert: SchedulerTasksFail
        # The floor keeps one failure on a quiet day from being 100%.
        expr: |
          sum without (outcome) (increase(mesos_scheduler_attempts_ended_total{outcome!~"succeeded|killed"}[15m]))
          / sum without (outcome) (increase(mesos_scheduler_attempts_ended_total{outcome!="killed"}[15m])) > 0.25
          and sum without (outcome) (increase(mesos_scheduler_attempts_ended_total{outcome!~"succeeded|killed"}[15m])) >= 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the attempts of {{ $labels.instance }} fail or are lost. `scheduler status JOB` groups the causes."

      - alert: SchedulerStoreSlow
        expr: histogram_quantile(0.9, rate(mesos_scheduler_store_commit_seconds_bucket[5m])) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Commits of {{ $labels.instance }} take over half a second, and each launch waits for one. Look at the disk under --state."

      - alert: ScheduleFailed
        expr: mesos_scheduler_schedule_last_result{result="failed"} == 1
        labels: {severity: warning}
        annotations:
          summary: "The last firing of {{ $labels.schedule }} failed. `scheduler status {{ $labels.schedule }}` says why."

      - alert: ScheduleSkips
        # A firing that hangs never fails, and keeps the later ones from starting.
        expr: mesos_scheduler_schedule_skipped_in_a_row >= 3 and mesos_scheduler_schedule_next_timestamp_seconds > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.schedule }} has skipped {{ $value }} firings in a row. `scheduler status {{ $labels.schedule }}` says why."

      - alert: SchedulerShortOfRoom
        expr: mesos_scheduler_short_of_room == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} takes no new work, since the disk under --state is nearly full. Delete jobs, or free some room."

      - alert: ServiceDown
        expr: mesos_scheduler_service_healthy_instances == 0 and mesos_scheduler_service_wanted_instances > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} has no healthy instance. `scheduler status {{ $labels.service }}` says why."

      - alert: ServiceShort
        expr: mesos_scheduler_service_healthy_instances > 0 and mesos_scheduler_service_healthy_instances < mesos_scheduler_service_wanted_instances
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} has fewer healthy instances than it wants. `scheduler status {{ $labels.service }}` says why."

      - alert: ServiceRolloutStopped
        expr: mesos_scheduler_service_rollout_stopped == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The rollout of {{ $labels.service }} has stopped. `scheduler history {{ $labels.service }}` says why."

      - alert: ServicesUnwatched
        expr: mesos_scheduler_services_without_series > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} services of {{ $labels.instance }} are past the limit on series, so no alert covers them."

      - alert: WebhookBehind
        expr: mesos_scheduler_webhook_delay_seconds > 600
        labels: {severity: warning}
        annotations:
          summary: "The webhook of {{ $labels.instance }} is over 10 minutes behind, so failures go unheard. The scheduler's log says why."

      - alert: GatewayRequestsFail
        # A request that finds no instance is never dispatched, so it is added to the total here.
        expr: |
          sum by (job, instance, model_name) (rate(mesos_scheduler_gateway_errors_total{model_name!=""}[5m]))
          / sum by (job, instance, model_name) (
              rate(inference_model_request_total[5m])
              or rate(mesos_scheduler_gateway_errors_total{reason="no_healthy_instance"}[5m])
          ) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests for {{ $labels.model_name }} fail. `scheduler status` shows its instances."
