#!/bin/sh
# Builds the stand-in and runs it. Mesos gives a task a short PATH and no HOME,
# where Go keeps its build cache.
set -e
export PATH="$PATH:/usr/local/go/bin"
export HOME="${HOME:-$(getent passwd "$(id -u)" | cut -d: -f6)}"
go build -o server standin/main.go
exec ./server "$@"
