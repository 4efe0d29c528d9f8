# Writes a file to a topic, all or nothing.
sources:
  purchases:
    read: ../data/purchases.jsonl
    schema: {store: string, at: timestamp, items: json}
    key: store
sinks:
  topic: {from: purchases, write: "kafka://${KAFKA}/purchases"}
