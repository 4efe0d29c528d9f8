# The auctions with the most bids in the last ten seconds, every two seconds.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      person: {date_time: timestamp}
      auction: {date_time: timestamp}
      bid: {auction: int, date_time: timestamp}
    time: coalesce(bid.date_time, auction.date_time, person.date_time)
    max_delay: 4s
streams:
  counts:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - key_by: auction
      - aggregate: {auction: $key, bids: count(*)}
        window: {hop: 10s, every: 2s}
  most:
    from: counts
    steps:
      - key_by: $window_end
      - aggregate: {bids: max(bids)}
        window: {tumble: 2s}
      - key_by: bids
  hottest:
    from: counts
    steps:
      - key_by: bids
      - join: most
        as: most
        within: 0s
      - drop: most
sinks:
  out: {from: hottest, write: "-"}
