# Three jobs in a row. The middle one fails on its first attempt, and is retried.
name: prepare
command: echo "preparing"
---
name: simulate
after: [prepare]
each: [0.1, 0.5, 0.9]
command: |
  if [ "$TASK_INDEX" = 1 ] && [ "$TASK_ATTEMPT" = 1 ]; then
    echo "failing on purpose, to show a retry" >&2
    exit 1
  fi
  awk -v rate="$TASK_ITEM" -v years="$YEARS" 'BEGIN { print (1 + rate) ^ years }' > growth.txt
env: {YEARS: 10}
outputs: [growth.txt]
resources: {cpus: 0.1, mem: 32MiB}
retries: 2
max_running: 2
---
name: report
after: [simulate]
command: [echo, all rates are done]
