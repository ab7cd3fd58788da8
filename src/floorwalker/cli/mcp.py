import asyncio
import logging
import os
from argparse import ArgumentParser, Namespace

from floorwalker.application import background_tasks
from floorwalker.application.settings import SHOPPER_SECRET_VARIABLE, Settings
from floorwalker.cli.catalog_arguments import add_catalog_arguments
from floorwalker.cli.serve import RETENTION_OPTIONS, add_storage_arguments, build_source
from floorwalker.events.paths import get_shop_directory
from floorwalker.optional_dependencies import require_extra

logger = logging.getLogger("floorwalker")


def add_arguments(parser: ArgumentParser) -> None:
    add_catalog_arguments(parser)
    description = "To share data with `floorwalker serve`, pass its --data and --store. Its retention periods apply."
    add_storage_arguments(parser.add_argument_group("storage", description).add_argument, None)


def run_command(options: Namespace) -> None:
    require_extra("mcp", "mcp")
    from floorwalker.server.mcp.server import serve_stdio

    background_tasks.configure_logging()
    settings = Settings(
        data=options.data or str(get_shop_directory(options.catalog)),
        store=options.store or None,
        shopper_secret=os.environ.get(SHOPPER_SECRET_VARIABLE) or None,
        **{name: getattr(options, name) for name in RETENTION_OPTIONS},
    )
    source = build_source(options)
    with background_tasks.run_machine_tasks(source, settings, is_default_directory=not options.data) as index_directory:
        service = background_tasks.start_service(index_directory, settings)
        if service.get_shop_info().currency is None:
            logger.warning("The catalog has no single currency. If its prices name none, pass --currency.")
        asyncio.run(serve_stdio(service))
