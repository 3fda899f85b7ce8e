# deploy/package uses this in an unpacked archive.
name: mesos-scheduler
version: ${VERSION}
arch: ${ARCH}
section: admin
maintainer: mesos-scheduler maintainers <maintainers@example.com>
description: Runs batch jobs and services on Apache Mesos
license: Apache-2.0
depends: [passwd]
contents:
  - {src: scheduler, dst: /usr/bin/scheduler}
  - {src: deploy/mesos-scheduler.service, dst: /lib/systemd/system/mesos-scheduler.service}
  - {src: deploy/debian/environment, dst: /etc/mesos-scheduler/environment, type: config|noreplace, file_info: {mode: 0600}}
  - {src: README.md, dst: /usr/share/doc/mesos-scheduler/README.md}
  - {src: LICENSE, dst: /usr/share/doc/mesos-scheduler/copyright}
  - {src: docs, dst: /usr/share/doc/mesos-scheduler/docs, type: tree}
  - {src: examples, dst: /usr/share/doc/mesos-scheduler/examples, type: tree}
scripts:
  postinstall: deploy/debian/postinst
  preremove: deploy/debian/prerm
