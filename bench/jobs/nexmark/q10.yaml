# Every bid as CSV, with its day and minute.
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
      - set:
          bid_day: strftime(date_time, '%Y-%m-%d')
          bid_minute: strftime(date_time, '%H:%M')
sinks:
  out: {from: bids, write: "-", format: {type: csv, header: false}}
