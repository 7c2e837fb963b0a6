"""Figures. Each function draws data computed elsewhere and returns the figure."""
