# Workload F: the number of large bids and the highest one, per auction, every ten seconds.
sources:
  bids:
    read: bids.jsonl
    schema:
      auction: int
      price: int
      date_time: timestamp(ms)
    time: date_time
    max_delay: 0s
streams:
  activity:
    from: bids
    steps:
      - filter: price >= 10000
      - key_by: auction
      - aggregate:
          auction: $key
          window_start: $window_start
          bids: count(*)
          highest: max(price)
        window: {tumble: 10s}
sinks:
  out: {from: activity, write: "-"}
