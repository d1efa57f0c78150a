#!/bin/bash
# usage: run.sh PROGRAM PARSER fuzz|seeds-only
# Checks that the parser accepts its seeds, then fuzzes it: for FUZZ_SECONDS, going on from what earlier runs found, or
# else for a few seconds from a fixed seed. An input that fails is kept as PARSER-crash-*, or the like.
set -euo pipefail
program=$1
export FUZZ_PARSER=$2
seeds=$(dirname "$0")/seeds/$FUZZ_PARSER
"$program" --seeds "$seeds"/* >/dev/null
[[ $3 == fuzz ]] || exit 0

options=(-close_fd_mask=3 -timeout=60 -malloc_limit_mb=2048 -rss_limit_mb=4096 -verbosity=0 -print_funcs=0
    "-artifact_prefix=$PWD/$FUZZ_PARSER-")
if [[ ${FUZZ_SECONDS:-} ]]; then
    corpus=corpus/$FUZZ_PARSER
    mkdir -p "$corpus"
    # The product keeps some things for the life of a process, such as the names of metrics, so each lasts a minute.
    for ((left = FUZZ_SECONDS; left > 0; left -= 60)); do
        "$program" "${options[@]}" -max_total_time=$((left < 60 ? left : 60)) "$corpus" "$seeds"
    done
else
    corpus=$(mktemp -d)
    trap 'rm -r "$corpus"' EXIT
    "$program" "${options[@]}" -seed=1 -runs=5000 -max_total_time=8 "$corpus" "$seeds"
fi
