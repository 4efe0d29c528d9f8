# Every bid, with its price in euros.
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
      - set: {price: 0.908 * price}
sinks:
  out: {from: bids, write: "-"}
