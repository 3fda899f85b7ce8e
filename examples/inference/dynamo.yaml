# NVIDIA Dynamo with what it depends on. This file is validated but has never
# been run: it needs GPUs, and the programs that README.md lists on the agents.
name: etcd-server
command: >-
  exec etcd --data-dir data
  --listen-client-urls "http://0.0.0.0:$PORT_CLIENT" --advertise-client-urls "http://$(hostname):$PORT_CLIENT"
  --listen-peer-urls "http://127.0.0.1:$PORT_PEER"
resources: {cpus: 1, mem: 1GiB, disk: 4GiB}
ports: [client, peer]
service:
  health: {port: client, path: /health}
  metrics: {port: client, interval: 2s}
---
# NATS shares a task with its exporter. The check covers both, so that they restart together.
name: nats-prometheus-exporter
command: |
  prometheus-nats-exporter -port "$PORT_METRICS" -varz -connz -jsz=all "http://127.0.0.1:$PORT_MONITOR" &
  exec nats-server --jetstream --store_dir data --port "$PORT_CLIENT" --http_port "$PORT_MONITOR"
resources: {cpus: 1, mem: 1GiB, disk: 4GiB}
ports: [client, monitor, metrics]
service:
  health:
    command: curl -fsS "http://127.0.0.1:$PORT_MONITOR/healthz" "http://127.0.0.1:$PORT_METRICS/metrics" >/dev/null
  metrics: {port: metrics, interval: 2s}
---
# One on each agent with GPUs: set instances to their number. It takes no GPU from the workers.
name: dcgm-exporter
command: exec dcgm-exporter --address ":$PORT_HTTP" --collect-interval 5000
resources: {cpus: 0.5, mem: 1GiB}
ports: [http]
constraints: ["gpu == nvidia", "unique hostname"]
service:
  instances: 1
  health: {path: /health}
  metrics: {interval: 5s}
---
name: dynamo-frontend
command: |
  export ETCD_ENDPOINTS="http://$SERVICE_ETCD_SERVER_CLIENT" NATS_SERVER="nats://$SERVICE_NATS_PROMETHEUS_EXPORTER_CLIENT"
  exec python3 -m dynamo.frontend --http-port "$PORT_HTTP"
after: [etcd-server, nats-prometheus-exporter, dynamo-backend]
resources: {cpus: 2, mem: 4GiB}
ports: [http]
service:
  health: {path: /health}
  metrics: {interval: 10s}
  models: {names: [Qwen/Qwen3-0.6B]}
  drain: 2m
---
name: dynamo-backend
command: |
  export ETCD_ENDPOINTS="http://$SERVICE_ETCD_SERVER_CLIENT" NATS_SERVER="nats://$SERVICE_NATS_PROMETHEUS_EXPORTER_CLIENT"
  export DYN_SYSTEM_PORT="$PORT_SYSTEM"
  exec python3 -m dynamo.vllm --model Qwen/Qwen3-0.6B
after: [etcd-server, nats-prometheus-exporter]
resources: {cpus: 4, mem: 16GiB, gpus: 1}
ports: [system]
kill_grace: 2m
service:
  health: {path: /health, grace: 20m}
  metrics: {interval: 6s}
---
# The KV block manager is a part of a worker, so this is a second worker that has it switched on.
name: kvbm-metrics
command: |
  export ETCD_ENDPOINTS="http://$SERVICE_ETCD_SERVER_CLIENT" NATS_SERVER="nats://$SERVICE_NATS_PROMETHEUS_EXPORTER_CLIENT"
  export DYN_SYSTEM_PORT="$PORT_SYSTEM" DYN_KVBM_METRICS_PORT="$PORT_METRICS"
  exec python3 -m dynamo.vllm --model Qwen/Qwen3-0.6B \
    --kv-transfer-config '{"kv_connector": "DynamoConnector", "kv_connector_module_path": "kvbm.vllm_integration.connector", "kv_role": "kv_both"}'
env: {DYN_KVBM_METRICS: true, DYN_KVBM_CPU_CACHE_GB: 8}
after: [etcd-server, nats-prometheus-exporter]
resources: {cpus: 4, mem: 24GiB, gpus: 1}
ports: [system, metrics]
kill_grace: 2m
service:
  health: {port: system, path: /health, grace: 20m}
  metrics: {port: metrics, interval: 2s}
---
model: chat
targets: {Qwen/Qwen3-0.6B: 1}
