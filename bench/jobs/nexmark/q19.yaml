# Each auction's ten highest bids with their places, as they change.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      bid: {auction: int, bidder: int, price: int, channel: string, url: string, date_time: timestamp, extra: string}
streams:
  highest:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - key_by: auction
      - top: 10
        by: price
        as: place
      - updates
sinks:
  out: {from: highest, write: "-"}
