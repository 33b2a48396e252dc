"""Questions, labels, piles, evaluators, and how far each evaluator can be trusted."""
