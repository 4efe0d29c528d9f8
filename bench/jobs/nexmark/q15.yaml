# Each day's bids, bidders and auctions in three ranges of price, as they change.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      bid: {auction: int, bidder: int, price: int, date_time: timestamp}
streams:
  days:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - key_by: date_time::date
      - aggregate:
          bid_day: $key
          bids: count(*)
          low_bids: count(*) filter (where price < 10000)
          middle_bids: count(*) filter (where price >= 10000 and price < 1000000)
          high_bids: count(*) filter (where price >= 1000000)
          bidders: count(distinct bidder)
          low_bidders: count(distinct bidder) filter (where price < 10000)
          middle_bidders: count(distinct bidder) filter (where price >= 10000 and price < 1000000)
          high_bidders: count(distinct bidder) filter (where price >= 1000000)
          auctions: count(distinct auction)
          low_auctions: count(distinct auction) filter (where price < 10000)
          middle_auctions: count(distinct auction) filter (where price >= 10000 and price < 1000000)
          high_auctions: count(distinct auction) filter (where price >= 1000000)
      - updates
sinks:
  out: {from: days, write: "-"}
