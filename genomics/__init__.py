"""Panels, markers, samples and packed SNP calls."""
