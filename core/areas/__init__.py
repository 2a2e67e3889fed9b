"""Measures any class map from reference data, and estimates its classes' areas."""
