#!/bin/bash
# outputs.sh CMAKE BUILD: builds the validation programs, each of which must print what it printed on an H100.
set -euo pipefail
here=$(dirname "$0")
LD_PRELOAD='' "$1" --build "$2" --target validation --parallel "$(nproc)"
failed=0
for source in "$here"/*.cu "$here"/tuning/*.cu; do
    name=$(basename "$source" .cu)
    "$here/check.sh" "$name" "$2/bin/twinwarp" run --quiet --mode functional "$2/tests/hardware/validation/$name" || failed=1
done
exit "$failed"
