# Counts the words of each text, picks the commonest, and merges them into a report.
# docs/pipelines.md goes through it.
name: count
each_file: "texts/*.txt"        # a task per file, which gets that file alone
command: ./count.sh "$TASK_ITEM" > counts
files: [count.sh]
outputs: [counts]
keep_failed: ["*.log"]          # brought home from a task that fails
resources: {cpus: 0.25, mem: 64MiB}
cache: true
---
name: top
each_task: count                # a task per task of count, with its item and its outputs
command: head -n 3 counts | awk '{ print $1, $2, ENVIRON["TASK_ITEM"] }' > top
outputs: [top]
resources: {cpus: 0.25, mem: 64MiB}
cache: true
---
name: report
files: [{job: top}]             # all outputs of top, as top/<index>/top
command: LC_ALL=C sort -k1,1nr -k2 top/*/top | tee report.txt
outputs: [{path: report.txt, required: true}]
resources: {cpus: 0.25, mem: 64MiB}
cache: true
