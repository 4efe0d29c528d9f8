# The people who opened an auction in the ten seconds in which they signed up.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      person: {id: int, name: string, date_time: timestamp}
      auction: {seller: int, date_time: timestamp}
      bid: {date_time: timestamp}
    time: coalesce(bid.date_time, auction.date_time, person.date_time)
    max_delay: 4s
streams:
  sellers:
    from: events
    steps:
      - filter: event_type = 1
      - map: auction
      - key_by: seller
      - aggregate: {auctions: count(*)}
        window: {tumble: 10s}
  newcomers:
    from: events
    steps:
      - filter: event_type = 0
      - map: person
      - key_by: {id: id, name: name}
      - aggregate: {id: $key.id, name: $key.name, window_start: $window_start}
        window: {tumble: 10s}
      - key_by: id
      - join: sellers
        as: seller
        within: 0s
      - drop: seller
sinks:
  out: {from: newcomers, write: "-"}
