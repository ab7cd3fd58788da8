"""HTTP and MCP transports for `Service`, which is re-exported here with its `Settings`."""

from floorwalker.application.service import Service
from floorwalker.application.settings import Settings

__all__ = ["Service", "Settings"]
