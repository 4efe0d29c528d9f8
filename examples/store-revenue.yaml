# Each store's revenue per hour, from purchases that hold several items.
sources:
  purchases:
    read: data/purchases.jsonl
    schema:
      store: string
      at: timestamp
      items:
        - sku: string
          price: decimal(10,2)
    time: at
streams:
  revenue:
    from: purchases
    steps:
      - flat_map: items
        as: item
      - key_by: store
      - aggregate:
          store: $key
          hour: $window_start
          items: count(*)
          revenue: sum(item.price)
        window: {tumble: 1h}
sinks:
  out: {from: revenue, write: "-"}
