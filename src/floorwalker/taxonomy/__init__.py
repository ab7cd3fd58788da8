"""Product types: which exist, how they relate, and which one a listing or a request means."""

from floorwalker.taxonomy.model import ProductType, Taxonomy, load_taxonomy

__all__ = ["ProductType", "Taxonomy", "load_taxonomy"]
