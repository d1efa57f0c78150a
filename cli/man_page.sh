#!/bin/bash
# Writes the man page from what the command given as $1 says of itself.
set -euo pipefail

as_typed() { echo .nf; sed 's/\\/\\e/g; s/-/\\-/g; s/^/\\\&/'; echo .fi; }

cat <<END
.TH TWINWARP 1 "" "$("$1" --version)"
.SH NAME
twinwarp \\- run CUDA and OpenCL programs on a simulated GPU
.SH SYNOPSIS
END
"$1" --help | as_typed
echo .SH COMMANDS
for command in $("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
    echo ".SS $command"
    "$1" "$command" --help | as_typed
done
cat <<END
.SH EXIT STATUS
2 for a wrong command line or configuration, and 1 for any other failure. Under run it is the program's own,
except that a finding or an output that could not be written turns 0 into 1.
.SH SEE ALSO
The manual is in share/doc/twinwarp/docs of the same prefix; start with tutorial.md.
END
