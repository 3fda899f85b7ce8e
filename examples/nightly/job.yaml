# A pipeline that a server starts every night. Try it at once with: scheduler run --now examples/nightly/job.yaml
name: nightly
schedule: {cron: "30 2 * * *", zone: Europe/Berlin}
each: [/, /tmp]
command: df -Pk "$TASK_ITEM" | awk -v folder="$TASK_ITEM" 'NR == 2 {print folder " is " $5 " full"}' > usage
outputs: [usage]
---
name: report                    # runs after nightly, and so fires with it
files: [{job: nightly}]
command: (echo "Disks on ${SCHEDULED_TIME%T*}"; cat nightly/*/usage) | tee report.txt
outputs: [report.txt]
---
name: alarm
after: [{job: report, when: failed}]
command: echo "the report for $SCHEDULED_TIME failed"
