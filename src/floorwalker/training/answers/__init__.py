"""Trains the passage scorer: `python -m floorwalker.training.answers training_data/en/answers`."""
