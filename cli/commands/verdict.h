// Under --check the command outlives the program, so that findings in any of its processes can change the exit status.
#pragma once

// Returns in a child process, which is to become the program. This one passes signals on to it, and ends as it does,
// except with 1 in place of 0 if there were findings.
void watch_for_findings(void);
