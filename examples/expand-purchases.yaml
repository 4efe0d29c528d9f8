# One record for each item of a purchase, keyed by the purchase's postcode. A purchase with no items gives none.
sources:
  receipts:
    read: data/receipts.jsonl
    schema:
      zip: string
      items:
        - sku: string
          quantity: int
streams:
  items:
    from: receipts
    steps:
      - flat_map: items
        as: item
      - key_by: zip
      - map: {key: $key, item: item}
sinks:
  out: {from: items, write: "-"}
