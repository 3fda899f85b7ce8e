#!/bin/sh
# Prints each word of five letters or more with its count, commonest first. It fails if there is none.
export LC_ALL=C
tr -cs 'A-Za-z' '\n' < "$1" | tr 'A-Z' 'a-z' > words.log
if ! grep -q '.....' words.log; then
  echo "$1 has no long word" >&2
  exit 1
fi
grep '.....' words.log | sort | uniq -c | sort -k1,1nr -k2,2
