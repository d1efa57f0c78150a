#!/bin/sh
# Builds the program that prints h100.txt. Run that on an H100: `record.sh /tmp/record && /tmp/record > h100.txt`.
# With TRIAL_DUMPS naming a folder, it and the test both leave each trial's PTX, inputs and outputs there.
set -eu
here=$(dirname "$0")
root=$here/../../..
nvcc -arch=sm_90 -D_GNU_SOURCE -I"$root" -o "$1" "$here"/record.cu "$here"/trial.c "$here"/*_trials.c \
    "$root"/base/alloc.c "$root"/base/arena.c "$root"/base/diag.c "$root"/base/words.c "$root"/base/host/write_signals.c
