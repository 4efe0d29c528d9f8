# The number of bids in each bidder's sessions.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      person: {date_time: timestamp}
      auction: {date_time: timestamp}
      bid: {bidder: int, date_time: timestamp}
    time: coalesce(bid.date_time, auction.date_time, person.date_time)
    max_delay: 4s
streams:
  counts:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - key_by: bidder
      - aggregate: {bidder: $key, bids: count(*), window_start: $window_start, window_end: $window_end}
        window: {session: 10s}
sinks:
  out: {from: counts, write: "-"}
