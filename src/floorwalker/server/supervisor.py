"""The processes of `floorwalker serve`: this one, which runs the per-machine tasks, and the workers."""

import gc
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing import parent_process
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import msgspec
import uvicorn
from uvicorn.supervisors import Multiprocess

from floorwalker.application import background_tasks
from floorwalker.application.catalog_sync.source import Source
from floorwalker.application.settings import DEFAULT_PORT, Settings
from floorwalker.errors import FloorwalkerError
from floorwalker.server.http_protocol import BoundedHttpProtocol

if TYPE_CHECKING:
    from starlette.applications import Starlette

_WORKER_VARIABLE = "FLOORWALKER_WORKER"  # passes the index directory and the settings to each worker


def run_server(
    source: Source,
    settings: Settings,
    *,
    port: int | None,
    worker_count: int,
    is_default_directory: bool,
    on_ready: Callable[[str], None],
) -> None:
    """Serve `source` with `settings` in `worker_count` processes, until interrupted.

    Args:
        port: None selects the default port, or any free one if that is in use.
        is_default_directory: Whether `settings.data` was derived from the catalog's name.
        on_ready: Called with the server's URL once it accepts connections.
    """
    background_tasks.configure_logging()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that the contexts below exit
    with ExitStack() as stack:
        listener = stack.enter_context(bind_socket(settings.host, port))
        index_directory = stack.enter_context(
            background_tasks.run_machine_tasks(source, settings, is_default_directory=is_default_directory)
        )
        os.environ[_WORKER_VARIABLE] = msgspec.json.encode([str(index_directory), settings]).decode()
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory(prefix="floorwalker-metrics-"))
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers provide the parallelism
        config = uvicorn.Config(
            f"{__name__}:{create_worker_app.__name__}",
            factory=True,
            workers=worker_count,
            http=BoundedHttpProtocol,
            ws="none",
            log_level="warning",
            access_log=False,  # a path contains a conversation's id, which is also its credential
            server_header=False,
            proxy_headers=bool(settings.proxies),
            forwarded_allow_ips=list(settings.proxies),
            timeout_keep_alive=75,  # above a proxy's usual 60 seconds, or it would reuse a closing connection
            timeout_graceful_shutdown=5,
            timeout_worker_healthcheck=30,
        )
        listener.listen(config.backlog)
        host, port = listener.getsockname()[:2]
        on_ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        with suppress(KeyboardInterrupt):
            Multiprocess(config, [listener]).run() if worker_count > 1 else uvicorn.Server(config).run([listener])


def create_worker_app() -> Starlette:
    from floorwalker.server.app import create_app

    background_tasks.configure_logging()
    gc.freeze()  # collecting the imported modules would delay a turn. The shop is loaded later and stays collectable
    index_directory, settings = msgspec.json.decode(os.environ[_WORKER_VARIABLE], type=tuple[str, Settings])
    service = background_tasks.start_service(Path(index_directory), settings)
    if parent := parent_process():  # a worker that outlived a killed supervisor would keep the port
        background_tasks.schedule_periodic_task(
            background_tasks.POLL_INTERVAL_SECONDS,
            lambda: None if parent.is_alive() else os.kill(os.getpid(), signal.SIGTERM),
        )
    return create_app(service)


def bind_socket(host: str, port: int | None) -> socket.socket:
    """Return a socket bound to `host` and `port`. None selects the default port, or any free one if that is in use."""
    if port is None:
        with suppress(FloorwalkerError):
            return bind_socket(host, DEFAULT_PORT)
        port = 0
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        message = f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --port."
        raise FloorwalkerError(message) from error
    return listener
