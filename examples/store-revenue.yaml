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
tests:
  - name: an hour ends before its sixtieth minute
    given:
      purchases:
        - {store: north, at: 2026-03-02 09:59, items: [{price: 1.50}, {price: 2}]}
        - {store: north, at: 2026-03-02 10:00, items: [{price: 4}]}
    expect:
      out:
        - {store: north, hour: 2026-03-02 09:00, items: 2, revenue: 3.50}
        - {store: north, hour: 2026-03-02 10:00, items: 1, revenue: 4}
