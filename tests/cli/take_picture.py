"""Runs a job on made-up payments for a minute, and saves its status page as docs/status.png.

cd tests && ../.venv/bin/python -m cli.take_picture
"""

import math
import random
import tempfile
import time
from pathlib import Path

from cli.browser import open_browser, photograph
from cli.listening import listening
from cli.runner import ROOT, Runner, json_lines

CARDS = 20_000
JOB = """
name: card-watch
on_error: reject
sources:
  cards:
    read: cards.jsonl
    schema: {card: int, allowed: int}
    key: card
    envelope: upsert
  payments:
    read: "-"
    schema: {card: int, shop: string, cents: int, at: timestamp(ms)}
    key: card
    time: at
    max_delay: 2s
streams:
  alerts:
    from: payments
    steps:
      - lookup: cards
        as: holder
      - filter: cents > holder.allowed
  takings:
    from: payments
    steps:
      - key_by: shop
      - aggregate: {shop: $key, payments: count(*), cents: sum(cents)}
        window: {tumble: 5s}
sinks:
  declined: {from: alerts, write: declined.jsonl}
  report: {from: takings, write: takings.jsonl}
"""


def payment(draw):
    """A few are late, and fewer are bad."""
    delay = 20_000 if draw.random() < 0.0004 else draw.randrange(500)
    return {
        "card": draw.randrange(CARDS),
        "shop": f"shop-{draw.randrange(400)}",
        "cents": "?" if draw.random() < 0.00002 else int(draw.expovariate(1 / 4000)),
        "at": time.time_ns() // 1_000_000 - delay,
    }


def pay_for(seconds, pipe, draw):
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        count = int(70 + 22 * math.sin(left / 6) + 9 * math.sin(left / 1.7))
        pipe.write(json_lines(payment(draw) for _ in range(count)).encode())
        pipe.flush()
        time.sleep(0.004)


def main():
    draw = random.Random(1)
    with tempfile.TemporaryDirectory() as folder, open_browser() as browser:
        keyline = Runner(Path(folder))
        keyline.write("cards.jsonl", [{"card": card, "allowed": draw.randrange(5000, 50000)} for card in range(CARDS)])
        with listening(keyline, JOB, "--state", "saved", "--memory", "256MiB") as job:
            browser.get(job.url)
            browser.implicitly_wait(10)
            browser.find_element("css selector", "#table option")
            browser.find_element("id", "key").send_keys("4711\n")
            browser.find_element("id", "name").click()
            pay_for(64, job.process.stdin, draw)
            photograph(browser, ROOT / "docs/status.png")


if __name__ == "__main__":
    main()
