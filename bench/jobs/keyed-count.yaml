# Counts records by key from topic to topic, exactly once, with one output for each input.
sources:
  records:
    read: kafka://127.0.0.1:9092/records
    key_format: text
    value_format: bytes
streams:
  counts:
    from: records
    steps:
      - aggregate: {n: count(*)}
      - updates
      - map: n
sinks:
  out:
    from: counts
    write: kafka://127.0.0.1:9092/counts
    key_format: text
    value_format: int64
