"""Text embeddings: the static model that ships, and an optional transformer in `transformer`."""
