"""Genotype file readers. They return arrays and never import Django."""
