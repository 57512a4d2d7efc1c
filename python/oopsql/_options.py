"""How to open a snapshot."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Literal, TypedDict

AnyPath = str | os.PathLike[str]
Progress = Callable[[str, int, int | None], object]


class Options(TypedDict, total=False):
    """The keywords of `oopsql.open`. A size is bytes, or text such as `"2G"`."""

    live: bool
    """Tables show only the objects that GC roots lead to."""
    retention: Literal["collector", "mat"]
    """What a retained size means: what the collector would free, or Eclipse MAT's figure."""
    dump: int | None
    """Which dump of a file or archive that holds several, from 1."""
    max_unpacked: int | str | None
    """Refuse input that unpacks to more."""
    java_home: AnyPath | None
    """For a core file: a copy of the JDK that the process ran on."""
    sysroot: AnyPath | None
    """For a core file: a directory with the files of the process's container or machine."""
    mapping: AnyPath | None
    """The mapping file of a program that ProGuard or R8 has obfuscated."""
    collections: AnyPath | Iterable[AnyPath]
    """Files that describe more collections."""
    queries: AnyPath | Iterable[AnyPath]
    """Directories of more saved queries."""
    threads: int | None
    """The default is one a core."""
    memory_limit: int | str | None
    """Work that needs more uses disk."""
    cache: bool
    """Without it, no index is read or left behind."""
    cache_directory: AnyPath | None
    """The default is `OOPSQL_CACHE_DIR`, or the user's cache."""
    cache_limit: int | str | None
    """Delete the oldest indexes beyond this. The default is `OOPSQL_CACHE_LIMIT`, or 20G."""
    read_only: bool
    """Refuse statements that read or write files, or change settings."""
    raw: bool
    """`COPY` writes text as it is, even what a spreadsheet takes for a formula."""
    skip_unreadable: bool
    """Of several snapshots, leave out those that cannot be read, with a warning."""
    progress: Progress | None
    """Gets the phase of long work, the steps that are done and their total, on the thread that waits."""


class Settings(SimpleNamespace):
    """Options as `src/python/session.rs` reads them. They mean the same in any process and working directory."""


def settings(options: Options) -> Settings:
    for name in options.keys() - Options.__optional_keys__:
        raise TypeError(f"there is no option {name}; the options are {', '.join(Options.__annotations__)}")
    threads, dump, mapping = options.get("threads"), options.get("dump"), options.get("mapping")
    if threads is not None and not 1 <= threads <= 1024:
        raise ValueError(f"threads is from 1 to 1024, not {threads}")
    if dump is not None and dump < 1:
        raise ValueError(f"dump counts from 1, and cannot be {dump}")
    if options.get("java_home") and options.get("sysroot"):
        raise ValueError("give java_home or sysroot, not both")
    return Settings(
        live=options.get("live", False),
        retention=options.get("retention", "collector"),
        dump=dump,
        max_unpacked=_size(options.get("max_unpacked")),
        java_home=_directory(options.get("java_home")),
        sysroot=_directory(options.get("sysroot")),
        mapping=None if mapping is None else absolute(mapping).read_bytes(),
        collections=[path.read_text("utf-8-sig") for path in _paths(options.get("collections", ()))],
        queries=_paths(options.get("queries", ())),
        threads=threads or 0,
        memory_limit=_size(options.get("memory_limit")),
        cache=options.get("cache", True),
        cache_directory=_directory(options.get("cache_directory")),
        cache_limit=_size(options.get("cache_limit", os.environ.get("OOPSQL_CACHE_LIMIT") or None)),
        read_only=options.get("read_only", False),
        raw=options.get("raw", False),
        skip_unreadable=options.get("skip_unreadable", False),
    )


def absolute(path: AnyPath) -> Path:
    return Path(os.path.expanduser(path)).absolute()


def _size(size: int | str | None) -> str | None:
    return None if size is None else str(size)


def _directory(path: AnyPath | None) -> Path | None:
    return None if path is None else absolute(path)


def _paths(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return [absolute(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
