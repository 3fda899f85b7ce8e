# From the Marathon app /ledger
# DIFFERS: the persistent volume at data is left out: what a task writes there does not outlive it
# DIFFERS: the virtual network (container) is left out: tasks use the agent's network, and get no address of their own
# DIFFERS: the constraint rack:GROUP_BY:3 is left out: there is none like it
# DIFFERS: file:///etc/login.tar.gz is left out: it is a file on the agents; copy it beside the job file, and list it under files
# Note: PASSWORD needs the value of the secret ledger/password, which no definition holds; set it with: scheduler secret set ledger-password
# DIFFERS: the job uses PORTS, which is not set here
# DIFFERS: mem (line 9) is left out: it is not known here, or not with such a value
# DIFFERS: colour (line 10) is left out: it is not known here, or not with such a value
name: ledger
command: ./ledger --peers $PORTS
resources: {cpus: 1, mem: 128MiB}
ports: [port0, port1]
env: {MARATHON_APP_ID: /ledger}
env_alias:
  PORT0: PORT_PORT0
  PORT: PORT_PORT0
  PORT1: PORT_PORT1
  HOST: TASK_HOST
secrets: {PASSWORD: ledger-password}
service: {instances: 1}
# From the Marathon pod /pair
# DIFFERS: the pod is left out: there are no pods here; write a service for each of its containers
