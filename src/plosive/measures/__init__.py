"""Segments and their columns, one module for each family of cues."""
