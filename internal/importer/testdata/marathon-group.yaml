# From the Marathon app /library/data/index
name: library-data-index
image: index:7
containerizer: mesos
resources: {cpus: 1, mem: 128MiB}
env: {MARATHON_APP_ID: /library/data/index}
env_alias: {HOST: TASK_HOST}
service: {instances: 1}
---
# From the Marathon app /library/data/covers
name: library-data-covers
command: [/usr/bin/covers, --size, big and small]
resources: {cpus: 1, mem: 128MiB}
env: {MARATHON_APP_ID: /library/data/covers}
env_alias: {HOST: TASK_HOST}
service:
  instances: 1
  health:
    command: test -e ready
    interval: 1m
    timeout: 20s
    grace: 5m
    failures: 3
---
# From the Marathon app /library/front/catalogue
# Note: a server takes what is under docker only if its operator allows that
name: library-front-catalogue
after: [library-data-index, library-data-covers]
image: catalogue:1.9
containerizer: docker
network: bridge
docker:
  parameters: [shm-size=1g]
resources: {cpus: 1, mem: 128MiB}
ports:
  - {name: https, container: 443}
env: {MARATHON_APP_ID: /library/front/catalogue}
env_alias:
  PORT0: PORT_HTTPS
  PORT: PORT_HTTPS
  PORT_443: PORT_HTTPS
  HOST: TASK_HOST
service:
  instances: 1
  health:
    port: https
    path: /up
    https: true
    interval: 1m
    timeout: 20s
    grace: 5m
    failures: 3
