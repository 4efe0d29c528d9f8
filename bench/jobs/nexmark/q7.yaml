# The highest bids of every ten seconds. A bid at the very end of a window counts too.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      person: {date_time: timestamp}
      auction: {date_time: timestamp}
      bid: {auction: int, bidder: int, price: int, date_time: timestamp, extra: string}
    time: coalesce(bid.date_time, auction.date_time, person.date_time)
    max_delay: 4s
streams:
  bids:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
  highest:
    from: bids
    steps:
      - aggregate: {price: max(price), until: $window_end}
        window: {tumble: 10s}
      - key_by: price
  winners:
    from: bids
    steps:
      - key_by: price
      - join: highest
        as: highest
        within: {before: 1ms, after: 10s}
      - filter: date_time between highest.until - interval 10 seconds and highest.until
      - drop: highest
sinks:
  out: {from: winners, write: "-"}
