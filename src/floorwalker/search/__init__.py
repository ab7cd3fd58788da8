"""From a request to results, an exact total and facet counts. It keeps no state; chat, HTTP and MCP all call it."""

from floorwalker.search.result import Hit, SearchRequest, SearchResult
from floorwalker.search.searcher import Listing, Searcher

__all__ = ["Hit", "Listing", "SearchRequest", "SearchResult", "Searcher"]
