"""ProbLog and DeepProbLog programs: reading, grounding and exact inference. Nothing here needs torch."""
