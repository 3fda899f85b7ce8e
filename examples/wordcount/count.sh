#!/bin/sh
# Prints each word of a file with its count, commonest first.
set -eu
export LC_ALL=C
tr -cs 'A-Za-z' '\n' < "$1" | tr 'A-Z' 'a-z' | grep . | sort | uniq -c | sort -k1,1nr -k2,2
