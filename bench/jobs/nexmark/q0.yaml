# Every bid, unchanged.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      bid: {auction: int, bidder: int, price: int, date_time: timestamp, extra: string}
streams:
  bids:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
sinks:
  out: {from: bids, write: "-"}
