# Purchases come keyed by customer, and leave keyed by store. Those of customers whose id ends in 333 are masked.
sources:
  receipts:
    read: data/receipts.jsonl
    schema: {customer: string, card: string, store: string}
    key: customer
streams:
  by_store:
    from: receipts
    steps:
      - map:
          $key: store
          customer: case when ends_with($key, '333') then '000000000' else customer end
          card: case when ends_with($key, '333') then '0000000000' else card end
      - set: {key: $key}
sinks:
  out: {from: by_store, write: "-"}
