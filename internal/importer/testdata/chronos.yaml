# From the Chronos job nightly export
# Writes the day's orders to the archive.
# Note: left out, since they change nothing about what runs: successCount, lastSuccess
name: nightly-export
schedule: {cron: 30 2 * * *, zone: Europe/Berlin, missed: skip}
command: ./export --day $CHRONOS_JOB_RUN_TIME
user: exports
resources: {cpus: 0.5, mem: 512MiB, disk: 256MiB}
constraints: [disk == fast]
env: {FORMAT: csv, CHRONOS_JOB_NAME: nightly export}
env_alias: {CHRONOS_JOB_RUN_TIME: SCHEDULED_TIME}
files:
  - {path: 'https://files.example.org/export.tgz', extract: true}
retries: 4
timeout: 2h
---
# From the Chronos job report
name: report
after:
  - {job: nightly-export, when: ended}
image: report:2
containerizer: docker
pull: always
network: bridge
args: [--short]
resources: {cpus: 0.1, mem: 128MiB, disk: 256MiB}
env: {CHRONOS_JOB_NAME: report}
retries: 2
