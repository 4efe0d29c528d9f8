# Each category's mean winning price, as it changes.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      auction: {id: int, date_time: timestamp, expires: timestamp, category: int}
      bid: {auction: int, price: int, date_time: timestamp}
streams:
  bids:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - key_by: auction
      - drop: auction
  means:
    from: events
    steps:
      - filter: event_type = 1
      - map: auction
      - key_by: id
      - join: bids
        as: bid
        within: forever
      - filter: bid.date_time between date_time and expires
      - key_by: {id: id, category: category}
      - aggregate: {winning: max(bid.price)}
      - key_by: $key.category
      - aggregate: {category: $key, mean_price: sum(winning) // count(*)}
      - updates
sinks:
  out: {from: means, write: "-"}
