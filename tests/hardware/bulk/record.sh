#!/bin/bash
# Runs the trials on this machine's GPU, and writes what h100.txt holds to standard output. Needs nvcc.
set -euo pipefail
here=$(dirname "$0") trials=$(mktemp)
trap 'rm "$trials"' EXIT
nvcc -x c++ -std=c++20 -O1 -include cuda_runtime.h "$here"/{main,maps,boxes,copies,mistakes}.cu -lcuda -o "$trials"
for group in $("$trials"); do "$trials" "$group" | sed "s/^/$group /"; done
