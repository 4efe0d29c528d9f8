# The larger sales of each store.
sources:
  in:
    read: sales.csv
    schema:
      store: string
      quantity: int
streams:
  results:
    from: in
    steps:
      - filter: quantity > 2
      - key_by: store
      - aggregate: {store: $key, sales: count(*), items: sum(quantity)}
      - final
sinks:
  out: {from: results, write: "-"}
