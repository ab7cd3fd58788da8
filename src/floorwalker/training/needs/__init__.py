"""Trains the need model."""
