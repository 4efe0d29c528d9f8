# Sums of decimals.
sources:
  in:
    read: sales.csv
    schema:
      store: string
      quantity: int
      price: decimal(10,2)
streams:
  results:
    from: in
    steps:
      - key_by: store
      - aggregate: {store: $key, revenue: sum(price * quantity), dearest: max(price)}
      - final
sinks:
  out: {from: results, write: "-"}
