# Sums of floats, which keyline adds in source order.
sources:
  in:
    read: sales.csv
    schema:
      store: string
      quantity: int
      weight: float
streams:
  results:
    from: in
    steps:
      - key_by: store
      - aggregate: {store: $key, total: sum(weight * quantity), mean: avg(weight)}
      - final
sinks:
  out: {from: results, write: "-"}
