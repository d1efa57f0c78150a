#!/bin/bash
# is_fresh.sh WRITER PAGE FILE BUILD_FOLDER: fails if the file is not what the tables now give.
set -euo pipefail

fresh=$("$1" "$2")
diff -u "$3" - <<<"$fresh" && exit
echo "$3 is stale. Write it afresh with: cmake --build ${4@Q} --target reference"
exit 1
