# The sales to each customer, of whom there are nearly two for every three lines.
sources:
  in:
    read: sales.csv
    schema:
      customer: int
      quantity: int
streams:
  results:
    from: in
    steps:
      - key_by: customer
      - aggregate: {customer: $key, sales: count(*), items: sum(quantity)}
      - final
sinks:
  out: {from: results, write: "-"}
