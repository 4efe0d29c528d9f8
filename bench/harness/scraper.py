"""Does to a job what a Prometheus server does."""

import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException


def scrape(port: int) -> bool:
    """Whether anything answered."""
    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("GET", "/metrics")
            return bool(connection.getresponse().read())
    except (OSError, HTTPException):
        return False


@contextmanager
def scraped_address() -> Iterator[str]:
    """A free address on loopback, which is scraped as soon as it answers, and then every second."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    is_over = threading.Event()

    def keep_scraping() -> None:
        while not is_over.wait(1 if scrape(port) else 0.05):
            pass

    scraper = threading.Thread(target=keep_scraping)
    scraper.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        is_over.set()
        scraper.join()
