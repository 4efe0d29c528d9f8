# Who in three states sells in category 10.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      person: {id: int, name: string, city: string, state: string}
      auction: {id: int, seller: int, category: int}
streams:
  locals:
    from: events
    steps:
      - filter: event_type = 0
      - map: person
      - filter: state in ('OR', 'ID', 'CA')
      - key_by: id
  offers:
    from: events
    steps:
      - filter: event_type = 1
      - map: auction
      - filter: category = 10
      - map: {$key: seller, id: id}
      - join: locals
        as: seller
        within: forever
      - map: {name: seller.name, city: seller.city, state: seller.state, id: id}
sinks:
  out: {from: offers, write: "-"}
