# Each auction's bids and prices for each day, as they change.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      bid: {auction: int, price: int, date_time: timestamp}
streams:
  days:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - key_by:
          auction: auction
          day: date_time::date
      - aggregate:
          auction: $key.auction
          bid_day: $key.day
          bids: count(*)
          low_bids: count(*) filter (where price < 10000)
          middle_bids: count(*) filter (where price >= 10000 and price < 1000000)
          high_bids: count(*) filter (where price >= 1000000)
          least_price: min(price)
          greatest_price: max(price)
          mean_price: sum(price) // count(*)
          total_price: sum(price)
      - updates
sinks:
  out: {from: days, write: "-"}
