# From the Metronome job ops.sweep
# Removes old uploads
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
