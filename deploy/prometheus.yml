# Both addresses below are that of `scheduler serve --listen`. See docs/monitoring.md.
global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: mesos-scheduler
    static_configs:
      - targets: ["127.0.0.1:64009"]

  # Every service that declares `metrics`. Each target brings its own job label, path and interval.
  - job_name: services
    http_sd_configs:
      - url: http://127.0.0.1:64009/discovery/prometheus
        refresh_interval: 2s
