"""The same batch work on a Dask cluster."""

import contextlib
import logging
import uuid
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from spamsvm.errors import SpamsvmError, import_extra
from spamsvm.workers import Submit

distributed = import_extra("distributed", "cluster", "--scheduler")

_PATIENCE = 30  # seconds


class _Work(distributed.WorkerPlugin):  # type: ignore[name-defined,misc]
    """As a plugin, the work and its model reach each worker once, late joiners included."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function


@contextlib.contextmanager
def cluster_workers(function: Callable[[Any], Any], address: str) -> Iterator[tuple[Submit, int]]:
    """Gives a way to submit a batch, and how many batches the cluster can work on at once."""
    for logger in ("distributed", "distributed.client"):  # they report what they recover from
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise SpamsvmError(
            f"{address}: no Dask scheduler answers there; start one or correct --scheduler"
        ) from None
    name = f"spamsvm-{uuid.uuid4().hex}"
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
            client.register_plugin(_Work(function), name=name)
            yield (
                lambda batch: _Watched(
                    client, client.submit(_call, name, _Sealed(batch), pure=False)
                ),
                sum(client.nthreads().values()),
            )
        except (OSError, distributed.KilledWorker, distributed.CancelledError) as error:
            raise SpamsvmError(
                f"{address}: the cluster failed ({type(error).__name__}); "
                "check that its scheduler and workers are running"
            ) from None
        finally:
            with contextlib.suppress(Exception):  # the scheduler may be what failed
                client.unregister_worker_plugin(name)


class _Sealed:
    """Keeps Dask from searching every message of a batch for tasks."""

    def __init__(self, batch: Any) -> None:
        self.batch = batch


class _Watched:
    """Dask would wait for ever on a cluster that has lost its last worker."""

    def __init__(self, client: Any, future: Any) -> None:
        self._client, self._future = client, future

    def result(self) -> Any:
        while True:
            try:
                return self._future.result(timeout=_PATIENCE)
            except TimeoutError:
                self._client.wait_for_workers(1, timeout=_PATIENCE)


def _call(name: str, sealed: _Sealed) -> Any:
    return distributed.get_worker().plugins[name].function(sealed.batch)
