#!/bin/sh
# Removes folder $1 once standard input closes. A dying child may still write to it, hence the retry.
trap '' HUP INT TERM
read -r _
rm -rf -- "$1" || { sleep 1 && rm -rf -- "$1"; }
