"""Volcano-seismic events: records, triggering, descriptors, training and scanning. Internal."""
