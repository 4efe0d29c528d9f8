# Keeps each store's number of purchases in another topic, exactly once, and prints every change.
sources:
  purchases:
    read: kafka://${KAFKA}/purchases
    schema: {store: string}
streams:
  counts:
    from: purchases
    steps:
      - aggregate:
          store: $key
          purchases: count(*)
  changes: {from: counts, steps: [updates]}
sinks:
  topic: {from: counts, write: "kafka://${KAFKA}/store-counts", envelope: upsert}
  out: {from: changes, write: "-"}
