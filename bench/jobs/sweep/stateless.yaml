# A stream for each step without state, named after its verb. `bench/run sweep` runs one at a time.
sources:
  events:
    read: events.jsonl
    schema: {k: int, other: int, v: int}
streams:
  filter:
    from: events
    steps:
      - filter: v % 2 = 0
  map:
    from: events
    steps:
      - map: {k: k, v: v * 3 + other}
  set:
    from: events
    steps:
      - set: {v: v * 3 + other}
  drop:
    from: events
    steps:
      - drop: other
  key_by:
    from: events
    steps:
      - key_by: k + other
      - map: {k: $key}
  flat_map:
    from: events
    steps:
      - {flat_map: "[k, other]", as: one}
      - map: {one: one}
sinks:
  out: {from: "${ROW}", write: out.jsonl}
