#!/bin/bash
# check.sh NAME COMMAND...: the command must print what the workload NAME printed on an H100.
set -euo pipefail
expected=$(dirname "$0")/h100-output/$1.txt
actual=$("${@:2}")
paste -d ' ' "$expected" - <<<"$actual" | awk '
    function size(x) { return x < 0 ? -x : x }
    { agrees = NF == 6 && $1 == $4 && $2 == $5 }
    $1 == "exact" { agrees = agrees && ($3 "") == ($6 "") }
    $1 == "close" { agrees = agrees && $6 ~ /^-?[0-9]/ && size($6 - $3) <= 1e-5 * size($3) }
    !agrees { print "the H100, then twinwarp: " $0; failed = 1 }
    END { exit failed }'
