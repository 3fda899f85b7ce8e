# From the Metronome job ops.sweep
# Removes old uploads
# Note: S3_KEY needs the value of the secret /ops/s3, which no definition holds; set it with: scheduler secret set ops-s3
# Note: left out, since they change nothing about what runs: id, kind, maxLaunchDelay
name: ops.sweep
labels: {team: ops}
schedule: {cron: 15 4 * * 0, zone: America/Chicago, missed: skip}
image: sweep:1
containerizer: mesos
volumes: ['/srv/uploads:/uploads']
command: sweep /uploads
workdir: image
resources: {cpus: 0.1, mem: 64MiB}
constraints: [hostname == store-1]
env: {DAYS: "30"}
secrets: {S3_KEY: ops-s3}
