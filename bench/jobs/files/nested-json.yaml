# The items of orders, by country and product.
sources:
  in:
    read: orders.jsonl
    schema:
      customer: {address: {country: string}}
      items: [{sku: string, quantity: int, cents: int}]
streams:
  results:
    from: in
    steps:
      - flat_map: items
        as: item
      - key_by: {country: customer.address.country, sku: item.sku}
      - aggregate: {country: $key.country, sku: $key.sku, cents: sum(item.quantity * item.cents)}
      - final
sinks:
  out: {from: results, write: "-"}
