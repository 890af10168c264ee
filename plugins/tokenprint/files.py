"""Writing files so that none is ever seen half written, and naming them portably."""

import hashlib
import os
import re
import uuid
from pathlib import Path

import platformdirs


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Replace `path` in one step. `durable` also survives a power cut, which derived files do not need."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def portable_name(identifier: str) -> str:
    """A short file name that stays distinct where identifiers differ only in case or punctuation."""
    readable = re.sub(r"[^a-z0-9]+", "-", identifier.lower())[:48].strip("-") or "model"
    return f"{readable}-{hashlib.sha256(identifier.encode()).hexdigest()[:10]}"


def cache_directory() -> Path:
    """Where downloads and derived data are kept between runs. Safe to delete."""
    return Path(os.environ.get("TOKENPRINT_CACHE") or platformdirs.user_cache_dir("tokenprint"))
