# Each bidder's last bid for each auction, as it changes.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      bid: {auction: int, bidder: int, price: int, channel: string, url: string, date_time: timestamp, extra: string}
streams:
  last:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - key_by: {bidder: bidder, auction: auction}
      - latest
      - updates
sinks:
  out: {from: last, write: "-"}
