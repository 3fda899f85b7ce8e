# Two versions of a model behind one name. The server is a stand-in: it runs no
# model, and answers with the words of the prompt. Agents need Go to build it.
name: echo-v1
command: standin/start.sh -port "$PORT_HTTP" -model "$JOB_NAME" -fingerprint "$JOB_NAME/$TASK_INDEX"
files: [standin/]
resources: {cpus: 0.25, mem: 256MiB}
ports: [http]
service:
  instances: 2
  health: {path: /health, interval: 500ms}
  metrics: {interval: 2s}
  models: {names: [echo-v1]}
  drain: 5s
---
name: echo-v2
command: standin/start.sh -port "$PORT_HTTP" -model "$JOB_NAME" -fingerprint "$JOB_NAME/$TASK_INDEX"
files: [standin/]
resources: {cpus: 0.25, mem: 256MiB}
ports: [http]
service:
  health: {path: /health, interval: 500ms}
  metrics: {interval: 2s}
  models: {names: [echo-v2]}
  drain: 5s
---
model: chat
targets: {echo-v1: 90, echo-v2: 10}
