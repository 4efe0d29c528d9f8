# The sales of each till and day.
sources:
  in:
    read: sales.csv
    schema:
      store: string
      till: int
      sold_at: timestamp
      quantity: int
streams:
  results:
    from: in
    steps:
      - key_by:
          store: store
          till: till
          day: sold_at::date
      - aggregate: {store: $key.store, till: $key.till, day: $key.day, items: sum(quantity)}
      - final
sinks:
  out: {from: results, write: "-"}
