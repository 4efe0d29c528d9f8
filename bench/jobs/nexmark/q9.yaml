# Each auction with its winning bid, as that changes.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      auction:
        id: int
        item_name: string
        description: string
        initial_bid: int
        reserve: int
        date_time: timestamp
        expires: timestamp
        seller: int
        category: int
        extra: string
      bid: {auction: int, bidder: int, price: int, date_time: timestamp, extra: string}
streams:
  bids:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - key_by: auction
  winners:
    from: events
    steps:
      - filter: event_type = 1
      - map: auction
      - key_by: id
      - join: bids
        as: bid
        within: forever
      - filter: bid.date_time between date_time and expires
      - top: 1
        by: bid.price
      - set:
          auction: bid.auction
          bidder: bid.bidder
          price: bid.price
          bid_date_time: bid.date_time
          bid_extra: bid.extra
      - drop: bid
      - updates
sinks:
  out: {from: winners, write: "-"}
