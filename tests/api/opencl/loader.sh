#!/bin/bash
# usage: loader.sh TWINWARP
# Adds twinwarp to a scratch list of platforms beside PoCL, queries both with clinfo, and removes it.
set -euo pipefail
twinwarp=$1
pocl=/etc/OpenCL/vendors/pocl.icd
if [[ ! -f $pocl ]] || ! command -v clinfo >/dev/null; then
    echo needs clinfo and PoCL
    exit 77
fi
OCL_ICD_VENDORS=$(mktemp -d)
export OCL_ICD_VENDORS
trap 'rm -r "$OCL_ICD_VENDORS"' EXIT
cp "$pocl" "$OCL_ICD_VENDORS"

platforms() { clinfo --list | sed -n 's/^Platform #[0-9]*: //p' | paste -sd,; }
set -x

"$twinwarp" platform --vendors "$OCL_ICD_VENDORS" add
[[ $(platforms) == "twinwarp,Portable Computing Language" ]]
report=$(clinfo -d 0:0 2>&1)
grep -q 'Preferred work group size multiple (kernel) *32' <<<"$report"
if grep -E '<.*error|^twinwarp: ' <<<"$report"; then exit 1; fi

"$twinwarp" platform --vendors "$OCL_ICD_VENDORS" remove
[[ $(platforms) == "Portable Computing Language" ]]
