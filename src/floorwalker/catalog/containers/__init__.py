"""Parses each container format into a table. Nothing here depends on the product model."""
