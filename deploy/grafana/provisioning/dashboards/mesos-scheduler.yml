apiVersion: 1
providers:
  - name: mesos-scheduler
    type: file
    options:
      path: /var/lib/grafana/dashboards/mesos-scheduler
