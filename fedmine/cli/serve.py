"""What `coordinator run` and `site run` do around their party: logs, metrics and signals."""

import json
import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from federation.daemon import Daemon, Figures
from federation.errors import FedmineError
from federation.text import printable

if TYPE_CHECKING:
    from federation.data.dataset import Dataset
    from federation.job.outcome import Findings
    from federation.streams.state import StreamState


class _Lines(logging.Formatter):
    """Never prints an exception, whose text may quote data."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), record.getMessage()
        if not self._as_json:
            return printable(f"{time} {level:7} {message}")
        job = {"job": vars(record)["job"]} if "job" in vars(record) else {}
        return json.dumps({"time": time, "level": level, "message": message, **job})


def serve(party: Daemon) -> None:
    await_stop = log_and_catch_signals()
    with party:
        if party.metrics_port is not None:
            serve_metrics(party.metrics_host, party.metrics_port, party.figures)
        await_stop()


def log_and_catch_signals() -> Callable[[], None]:
    """Returns a wait for SIGTERM or Ctrl-C. Logs are text on a terminal, and else JSON lines."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(as_json=not sys.stderr.isatty()))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.raiseExceptions = False
    for package in ("coordinator", "site_node", "federation"):
        logging.getLogger(package).setLevel(logging.INFO)
    stop = stop_signal()

    def await_stop() -> None:
        # A signal that the system hands to another thread does not end a wait.
        while not stop.wait(0.5):
            pass

    return await_stop


def stop_signal() -> threading.Event:
    """From here on, SIGTERM and Ctrl-C only set it."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop


def save_result(findings: "Findings", dataset: "Dataset | None", folder: Path) -> None:
    """Loads the report's libraries on first use, so that a party starts sooner."""
    from fedmine.party_result import save_party_result

    save_party_result(findings, dataset, folder)


def save_stream(state: "StreamState", folder: Path) -> None:
    from fedmine.streams.view import StreamView

    StreamView(state).save(folder)


def serve_metrics(host: str, port: int, figures: Callable[[], Figures]) -> Any:
    try:
        from prometheus_client import CollectorRegistry, start_http_server
        from prometheus_client.core import GaugeMetricFamily
        from prometheus_client.registry import Collector
    except ImportError:
        raise FedmineError("metrics_port needs prometheus-client; install it with pip") from None

    class Gauges(Collector):
        def collect(self) -> Iterator[GaugeMetricFamily]:
            for name, value in figures().items():
                by_state = isinstance(value, dict)
                gauge = GaugeMetricFamily(
                    f"fedmine_{name}", name.replace("_", " "), labels=["state"] if by_state else []
                )
                for state, number in value.items() if isinstance(value, dict) else [("", value)]:
                    gauge.add_metric([state], number)
                yield gauge

    registry = CollectorRegistry()
    registry.register(Gauges())
    try:
        return start_http_server(port, host.strip("[]"), registry)[0]
    except (OSError, UnicodeError) as error:
        raise FedmineError(
            f"metrics cannot listen on {host}, port {port} ({error}); set metrics_host to an "
            "address of this machine, and metrics_port to a free port"
        ) from None
