# Every bid, with a label from a file.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      bid: {auction: int, bidder: int, price: int, date_time: timestamp}
  labels:
    read: labels.csv
    schema: {id: int, label: string}
    key: id
streams:
  labelled:
    from: labels
    steps:
      - latest
  bids:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - lookup: labelled
        on: auction % 10000
        as: side
      - filter: side is not null
      - set: {label: side.label}
      - drop: side
sinks:
  out: {from: bids, write: "-"}
