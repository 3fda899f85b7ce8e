apiVersion: 1
datasources:
  - name: Prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      # The scrape interval of prometheus.yml, from which Grafana works out $__rate_interval.
      timeInterval: 10s
