"""Reads and writes rasters and models, and puts outputs in place."""
