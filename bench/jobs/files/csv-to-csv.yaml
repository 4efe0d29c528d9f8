# Every sale, with its amount.
sources:
  in:
    read: sales.csv
    schema:
      id: int
      store: string
      till: int
      customer: int
      sold_at: timestamp
      quantity: int
      price: decimal(10,2)
      weight: float
      note: string
streams:
  results:
    from: in
    steps:
      - set: {amount: price * quantity}
sinks:
  out: {from: results, write: "-", format: {type: csv, header: false}}
