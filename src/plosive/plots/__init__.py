"""Figures from results. Internal."""
