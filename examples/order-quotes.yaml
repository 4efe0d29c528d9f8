# Each order is quoted at the price that its product had at the order's time.
sources:
  orders:
    read: data/orders.csv
    schema: {id: int, product: string, quantity: int, at: timestamp}
    time: at
  price_changes:
    read: data/prices.csv
    schema: {product: string, price: int, since: timestamp}
    key: product
    time: since
streams:
  prices:
    from: price_changes
    steps:
      - latest
  quotes:
    from: orders
    steps:
      - lookup: prices
        on: product
        as: listed
        as_of: time
      - map: {order: id, quote: quantity * listed.price}
sinks:
  out: {from: quotes, write: "-"}
