"""Run the stages in order, or those named. Each is fitted on the output of those before it."""

import sys

from training import cutting, edges, merging, outlines

STAGES = {"edges": edges, "merging": merging, "cutting": cutting, "outlines": outlines}

if unknown := set(sys.argv[1:]) - set(STAGES):
    sys.exit(f"There is no stage {unknown.pop()}; choose from {', '.join(STAGES)}.")
for name in sys.argv[1:] or STAGES:
    STAGES[name].train()
