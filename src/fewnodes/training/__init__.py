"""Trainers: each takes networks and patterns and returns trained networks."""
