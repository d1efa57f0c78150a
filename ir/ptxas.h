// The options that ptxas was given for a unit of PTX travel in its text, in pragmas at the top level. Later ones win.
#pragma once

#define PTXAS_PRAGMA_START "twinwarp: ptxas "
// A format for options as on ptxas's command line, which must hold no quote and no line's end. Added at the end of a
// unit, it moves no line.
#define PTXAS_PRAGMA "\n.pragma \"" PTXAS_PRAGMA_START "%s\";\n"
