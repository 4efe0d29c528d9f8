# Large bids in euros, with the time of day and the count of one letter.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      bid: {auction: int, bidder: int, price: int, date_time: timestamp, extra: string}
streams:
  bids:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - set: {price: 0.908 * price}
      - filter: price > 1000000 and price < 50000000
      - set:
          time_of_day: >-
            case when hour(date_time) between 8 and 18 then 'day'
                 when hour(date_time) not between 7 and 19 then 'night'
                 else 'other' end
          letters: length(extra) - length(replace(extra, 'c', ''))
sinks:
  out: {from: bids, write: "-"}
