"""Regions, their names and networks, and the edges between them."""
