"""Trains the models that ship in the package. Needs the `train` extra."""
