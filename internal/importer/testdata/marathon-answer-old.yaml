# From the Marathon app /edge/resolver
# Note: the service port 10004 is left out: a load balancer finds instances by discovery instead
# Note: the service port 10005 is left out: a load balancer finds instances by discovery instead
# Note: left out, since they change nothing about what runs: ports, version, tasksRunning, tasksStaged, tasksHealthy, tasksUnhealthy, backoffSeconds, backoffFactor, maxLaunchDelaySeconds
name: edge-resolver
image: resolver:3
containerizer: docker
pull: always
network: bridge
volumes: ['/srv/zones:/etc/zones:ro']
args: [--cache, "512"]
resources: {cpus: 0.25, mem: 96MiB}
ports:
  - {name: port0, host: 31053, container: 53, protocol: udp}
  - {name: port1, container: 8080}
env: {MARATHON_APP_ID: /edge/resolver}
env_alias:
  PORT0: PORT_PORT0
  PORT: PORT_PORT0
  PORT_53: PORT_PORT0
  PORT1: PORT_PORT1
  PORT_8080: PORT_PORT1
  HOST: TASK_HOST
service:
  instances: 2
  health:
    port: port1
    interval: 1m
    timeout: 20s
    grace: 5m
    failures: 3
  max_extra: 0
  max_down: 2
