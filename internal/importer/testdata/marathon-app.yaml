# From the Marathon app /shop/storefront
# Note: left out, since they change nothing about what runs: cache
name: shop-storefront
labels: {team: checkout}
command: ./storefront-2.4/bin/serve --port $PORT0 --admin $HOST:$PORT1
user: shop
resources: {cpus: 0.5, mem: 2GiB}
ports: [http, port1]
constraints:
  - unique hostname
  - rack =~ r[1-3]
  - tier == web
  - zone != lab
  - zone != attic
env:
  REGION: north
  WORKERS: "4"
  MARATHON_APP_ID: /shop/storefront
env_alias:
  PORT0: PORT_HTTP
  PORT: PORT_HTTP
  PORT1: PORT_PORT1
  HOST: TASK_HOST
files:
  - path: https://files.example.org/storefront-2.4.tar.gz
    extract: true
  - https://files.example.org/prices.zip
  - path: https://files.example.org/tools/migrate
    executable: true
kill_grace: 45s
service:
  instances: 8
  health:
    port: port1
    path: /ready
    interval: 10s
    timeout: 20s
    grace: 1m30s
    failures: 3
  max_extra: 2
  max_down: 2
