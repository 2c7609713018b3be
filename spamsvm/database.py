"""Our SQLite files: private, versioned, and failing in one line."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from spamsvm.errors import SpamsvmError, file_error
from spamsvm.files import check_format, keep_owner, open_privately


@contextlib.contextmanager
def open_database(
    path: Path, schema: str, version: int, scratch: bool = False
) -> Iterator[sqlite3.Connection]:
    """With `scratch`, changes go to a copy in memory and the file is not touched."""
    try:
        if not scratch and not path.exists():
            descriptor = open_privately(str(path), os.O_CREAT | os.O_WRONLY)
            keep_owner(path.parent, descriptor)
            os.close(descriptor)
        with contextlib.closing(
            sqlite3.connect(":memory:" if scratch else path, timeout=60)
        ) as database:
            if scratch and path.exists():
                with contextlib.closing(sqlite3.connect(path, timeout=60)) as stored:
                    stored.backup(database)
            (found,) = database.execute("PRAGMA user_version").fetchone()
            check_format(path, found, version)
            database.execute("PRAGMA secure_delete = ON")  # a forgotten message leaves no text
            if not found:
                database.executescript(f"BEGIN; {schema}; PRAGMA user_version = {version}; COMMIT")
            yield database
    except sqlite3.Error as error:
        raise SpamsvmError(
            f"{path}: {error}; free some disk space, check its permissions or restore it"
        ) from None
    except OSError as error:
        raise file_error(error.filename or path, error, "use") from None
