"""The learned passage scorer: topics, word matches and a small network that can abstain."""
