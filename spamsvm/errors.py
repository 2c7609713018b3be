"""The exceptions of the library. Each reads as one line: the file, the cause, the remedy."""

import importlib
from types import ModuleType


class SpamsvmError(Exception):
    """Something that the user can put right."""


class MessageError(SpamsvmError):
    """One message was refused. The rest of its batch can go on."""


class NotMailError(MessageError):
    """A file holds no mail. Inside a folder it is skipped and counted."""


def file_error(path: object, error: OSError, action: str = "read") -> SpamsvmError:
    """Word an operating system error about `path`."""
    if isinstance(error, FileNotFoundError | NotADirectoryError | IsADirectoryError):
        remedy = "check the path"
    elif isinstance(error, PermissionError):
        remedy = "check its permissions"
    else:
        remedy = "check the disk and its free space"
    return SpamsvmError(f"{path}: cannot {action} it ({error.strerror or error}); {remedy}")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise SpamsvmError(
            f"{purpose} needs the '{extra}' extra; "
            f'in the spamsvm source folder run: pip install ".[{extra}]"'
        ) from None
