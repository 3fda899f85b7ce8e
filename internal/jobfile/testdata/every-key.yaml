# Between them, these jobs give every field of a spec a value.
name: batch
command: |
  echo one
  echo "two: $TASK_ITEM"
labels: {team: search, empty: ""}
each: [007, "no", "", " a: b # c"]
resources: {cpus: 0.5, mem: 1.5GiB, max_mem: 4GiB, disk: 0.25, gpus: 1}
constraints: ["rack in [a, b]", unique hostname]
env: {TOKEN: hunter2, EMPTY: ""}
secrets: [HF_TOKEN, {PASSWORD: db-password}]
files:
  - {stored: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef, as: run.sh, executable: true}
  - {stored: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef, as: ., folder: true}
  - {path: "https://ann:hunter2@example.com/m.tgz?sig=hunter2", extract: true, sha256: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef}
  - {job: rows, match: "*.txt", as: in}
outputs: ["*.png", {path: report, required: true}]
keep_failed: ["*.log"]
cache: true
retries: 2
retry_on: [75, timeout]
timeout: 90m
max_failures: 3
max_running: 4
kill_grace: 0
priority: -1
preemptible: true
after: [web, {job: custom, when: ended}]
---
name: rows
command: [echo, "a, b", "1"]
each_row: {rows: 4, stored: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef}
on_lost: fail
outputs: ["*"]
---
name: custom
executor: {stored: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef, as: executor}
count: 3
---
{name: follower, command: "true", each_task: rows, files: [{job: batch}]}
---
{name: parts, command: "true", each_file: {job: rows, match: "part-*"}}
---
{name: none, command: "true", each: []}
---
name: nightly
command: "true"
schedule: {cron: "30 2 * * *", zone: Europe/Berlin, overlap: wait, missed: skip}
---
name: web
image: nginx:1.27
args: [-g, daemon off;]
containerizer: docker
network: bridge
pull: always
user: www
workdir: image
docker: {parameters: [log-opt=token=hunter2], privileged: true}
volumes: [/data:/mnt:ro, /tmp:/tmp]
ports: [http, {name: dns, host: 31053, container: 53, protocol: udp}]
env_alias: {PORT0: PORT_HTTP}
service:
  instances: 3
  max_extra: 0
  max_down: 2
  drain: 5s
  health: {port: http, path: /up, https: true}
  metrics: {port: http, interval: 6s}
  models: {port: http, names: [llama]}
  autoscale: {min: 2, max: 8, requests: 4, idle: 90s}
---
{name: idle, command: "true", ports: [http], secrets: [KEY], service: {autoscale: {min: 0, max: 1}, models: {names: [idle], key_secret: KEY}, instances: 0, health: {command: "true"}}}
