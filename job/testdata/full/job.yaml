# Every key of a job file.
name: thumbnails
command: ./resize.sh "$TASK_ITEM"
each_line: images.txt
resources: {cpus: 0.5, mem: 256MiB, disk: 1GiB, gpus: 1}
files:
  - resize.sh
  - assets/
  - {path: "https://example.com/v1/model.tar.gz?sig=a/b", extract: true}
  - {path: "https://example.com/tool-1.2", as: bin/tool, executable: true}
outputs: ["*.png", ./small/]
env: {QUALITY: 80}
ports: [http]
retries: 2
timeout: 10m
max_failures: 20
on_lost: fail
max_running: 50
priority: -1
after: [llama]
constraints: ["rack == a", "hostname != n7", "unique hostname"]
kill_grace: 30s
image: python:3.13
volumes: ["/data:/mnt:ro"]
---
name: example
executor: ./resize.sh
count: 5
---
name: llama
command: [./server, --workers, 4]
ports: [http, admin]
service:
  instances: 3
  health: {port: http, path: /health, interval: 1s, timeout: 3s, grace: 1m, failures: 5}
  metrics: {port: admin, path: /stats, interval: 6s}
  models: {port: http, names: [llama-v1]}
  drain: 45s
  rollout_timeout: 20m
---
model: chat
targets: {llama-v1: 90, llama-v2: 10}
