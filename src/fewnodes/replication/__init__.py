"""The two papers: their printed numbers, their experiments and our verdicts."""
