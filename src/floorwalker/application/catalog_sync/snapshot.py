"""A copy of the last good export's files, from which the index is rebuilt when a dated sale starts or ends."""

import shutil
from pathlib import Path

import msgspec
from msgspec import structs

from floorwalker.application.catalog_sync.source import Source
from floorwalker.catalog import get_shop_files, list_input_files
from floorwalker.catalog.options import resolve_options

_SOURCE_FILE = "source.json"


def save_snapshot(source: Source, index_directory: Path, index_name: str) -> None:
    """Copy the files of `source` into `index_directory`, as the snapshot for the index called `index_name`."""
    directory, path = (index_directory / f"snapshot-{index_name}").absolute(), Path(source.catalog)
    shutil.rmtree(directory, ignore_errors=True)

    def copy_file(role: str, file: str | Path) -> str:
        (directory / role).mkdir(parents=True, mode=0o700)
        return str(shutil.copyfile(file, directory / role / Path(file).name))

    # The config file's values are merged into the options, so the copy needs no config file.
    options = structs.replace(resolve_options(path, source.options), config=None)
    input_files = list_input_files(path, source.options)[1:]
    option_files = {
        name: copy_file(name, value)
        for name, value in structs.asdict(options).items()
        if isinstance(value, str) and Path(value) in input_files
    }
    explicit = {name: file for name, file in (("lexicon", source.lexicon), ("weights", source.weights)) if file}
    shop_files = {
        name: copy_file(name, file) for name, file in (get_shop_files(path, source.options) | explicit).items()
    }
    options = structs.replace(options, **option_files)
    copy = structs.replace(source, catalog=copy_file("catalog", path), options=options, **shop_files)
    (directory / _SOURCE_FILE).write_bytes(msgspec.json.encode(copy))


def load_snapshot(index_directory: Path, index_name: str) -> Source | None:
    """Return the source that reads the snapshot for `index_name`, or None if `index_directory` has none."""
    try:
        return msgspec.json.decode(
            (index_directory / f"snapshot-{index_name}" / _SOURCE_FILE).read_bytes(), type=Source
        )
    except FileNotFoundError, msgspec.DecodeError:
        return None


def delete_other_snapshots(index_directory: Path, index_name: str) -> None:
    """Delete the snapshots in `index_directory`, except the one for `index_name`."""
    for directory in index_directory.glob("snapshot-*"):
        if directory.name != f"snapshot-{index_name}":
            shutil.rmtree(directory, ignore_errors=True)
