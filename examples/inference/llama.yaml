# llama.cpp, asleep until it is asked. Agents need llama-server. README.md says how to get a model.
name: llama
command: exec llama-server --model model.gguf --alias tiny --host 0.0.0.0 --port "$PORT_HTTP" --threads 1 --ctx-size 4096 --predict 64
files: [model.gguf]
resources: {cpus: 0.5, mem: 512MiB}
ports: [http]
service:
  health: {path: /health, interval: 500ms}
  models: {names: [tiny]}
  autoscale: {min: 0, max: 3, requests: 4, idle: 1m}
  drain: 5s
