# Every bid, with the three folders of its URL.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      bid: {auction: int, bidder: int, price: int, channel: string, url: string}
streams:
  bids:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - set:
          folder1: split_part(url, '/', 4)
          folder2: split_part(url, '/', 5)
          folder3: split_part(url, '/', 6)
      - drop: url
sinks:
  out: {from: bids, write: "-"}
