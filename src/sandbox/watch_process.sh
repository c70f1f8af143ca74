#!/bin/sh
# Ends process group $1 with signal $2 once standard input closes.
trap '' HUP INT TERM
read -r _
kill -s "$2" -- "-$1"
kill -s CONT -- "-$1"
tries=0
while kill -0 "$1" && [ $((tries += 1)) -le 200 ]; do sleep 0.05; done
[ "$tries" -le 200 ] || kill -s KILL -- "-$1"
