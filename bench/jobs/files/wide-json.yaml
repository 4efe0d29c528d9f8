# Four of fifty fields.
sources:
  in:
    read: readings.jsonl
    schema:
      device: string
      count3: int
      level9: float
      tag14: string
streams:
  results:
    from: in
    steps:
      - filter: tag14 <> 'tag-0'
      - key_by: device
      - aggregate: {device: $key, total: sum(count3), highest: max(level9)}
      - final
sinks:
  out: {from: results, write: "-"}
