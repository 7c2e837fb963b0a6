"""Ways to choose a design: growth by BIC, orthogonal arrays and a genetic algorithm."""
