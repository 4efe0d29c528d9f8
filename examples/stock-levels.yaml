# A table of stock levels, kept by upserts whose keys are CSV and whose values are JSON. What runs low goes out as
# upserts too, in other formats: a tombstone says that a shelf was refilled or is gone.
sources:
  stock:
    read: data/stock.tsv
    key_format: csv
    key_schema:
      store: string
      sku: int
    value_format: json
    schema:
      name: string
      units: int
    envelope: upsert
streams:
  low:
    from: stock
    steps:
      - filter: units < 5
sinks:
  out: {from: low, write: "-", key_format: json, value_format: csv, envelope: upsert}
