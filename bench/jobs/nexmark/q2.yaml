# The bids for one auction in 123.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      bid: {auction: int, price: int}
streams:
  bids:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - filter: auction % 123 = 0
sinks:
  out: {from: bids, write: "-"}
