"""The index on an OpenSearch cluster, for a catalog that outgrows one machine."""

from floorwalker.optional_dependencies import require_extra

require_extra("opensearch", "urllib3")

from floorwalker.index.opensearch.backend import OpenSearchIndex, open_index  # noqa: E402
from floorwalker.index.opensearch.bulk_loader import publish_index  # noqa: E402

__all__ = ["OpenSearchIndex", "open_index", "publish_index"]
