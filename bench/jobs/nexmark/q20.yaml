# The bids in category 10, each with its auction.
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
      bid: {auction: int, bidder: int, price: int, channel: string, url: string, date_time: timestamp, extra: string}
streams:
  auctions:
    from: events
    steps:
      - filter: event_type = 1
      - map: auction
      - filter: category = 10
      - key_by: id
  bids:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - key_by: auction
      - join: auctions
        as: lot
        within: forever
      - set:
          item_name: lot.item_name
          description: lot.description
          initial_bid: lot.initial_bid
          reserve: lot.reserve
          auction_date_time: lot.date_time
          expires: lot.expires
          seller: lot.seller
          category: lot.category
          auction_extra: lot.extra
      - drop: lot
sinks:
  out: {from: bids, write: "-"}
