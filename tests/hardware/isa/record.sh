#!/bin/sh
# Makes h100.txt again. Run it on a machine with an H100; it needs only a C compiler and NVIDIA's driver.
# With a file name, it also dumps every result there, for isa-check.
set -eu
here=$(dirname "$0")
root=$here/../../..
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cc -O2 -D_GNU_SOURCE -I"$root" -o "$scratch/record" "$here/record.c" "$here/forms.c" "$here/operands.c" \
    "$here/answers.c" "$root/base/alloc.c" "$root/base/diag.c" -ldl
"$scratch/record" "$@" >"$scratch/h100.txt"
mv "$scratch/h100.txt" "$here/h100.txt"
