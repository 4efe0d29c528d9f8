# One stream for each operator. `bench/run operators` runs them one at a time; a key's records are about RANGE apart.
name: operators
sources:
  events:
    read: events.jsonl
    schema: {k: int, other: int, v: int, t: timestamp(ms)}
    key: k
    time: t
    max_delay: 0s
  nothing:
    read: nothing.jsonl
    schema: {k: int, other: int, v: int, t: timestamp(ms)}
    key: k
    time: t
    max_delay: 0s
streams:
  evens: {from: events, steps: [filter: v % 2 = 0]}
  odds: {from: events, steps: [filter: v % 2 = 1]}
  even_rows: {from: evens, steps: [latest]}
  odd_rows: {from: odds, steps: [latest]}

  running-aggregate:
    from: events
    steps:
      - aggregate: {k: $key, n: count(*), total: sum(v)}
      - updates
  first:
    from: events
    steps: [first]
  latest:
    from: events
    steps: [latest, updates]
  until:
    from: events
    steps:
      - aggregate: {k: $key, n: count(*), total: sum(v)}
        until: n = 2
  regroup:
    from: events
    steps:
      - latest
      - key_by: other
      - aggregate: {k: $key, n: count(*), total: sum(v)}
      - changes
      - map: after
  regroup-max:
    from: events
    steps:
      - key_by: epoch_ms(t)
      - latest
      - key_by: k
      - aggregate: {k: $key, n: count(*), most: max(v)}
      - changes
      - map: after
  lookup:
    from: evens
    steps:
      - {lookup: odd_rows, as: found}
      - map: {k: k, v: v, found: found.v}
  lookup-as-of:
    from: evens
    steps:
      - {lookup: odd_rows, as: found, as_of: time}
      - map: {k: k, v: v, found: found.v}
  stream-join:
    from: evens
    steps:
      - {join: odds, as: found, within: "${RANGE}"}
      - map: {k: k, v: v, found: found.v}
  stream-join-outer:
    from: evens
    steps:
      - {join: odds, as: found, within: "${RANGE}", type: outer}
      - map: {k: k, v: v, found: found.v}
  table-join:
    from: even_rows
    steps:
      - {join: odd_rows, as: found}
      - map: {k: k, v: v, found: found.v}
      - changes
      - map: after
  foreign-key-join:
    from: even_rows
    steps:
      - {join: odd_rows, as: found, on: other}
      - map: {k: k, v: v, found: found.v}
      - changes
      - map: after
  session:
    from: events
    steps:
      - aggregate: {k: $key, n: count(*), total: sum(v)}
        window: {session: "${RANGE}"}
  trailing:
    from: events
    steps:
      - aggregate: {n: count(*), total: sum(v)}
        window: {trailing: 100s}
      - map: {k: k, n: n, total: total}
  count:
    from: events
    steps:
      - aggregate: {k: $key, n: count(*), total: sum(v)}
        window: {count: 100, every: 10}
  window-updates:
    from: events
    steps:
      - aggregate: {k: $key, n: count(*), total: sum(v)}
        window: {tumble: 100s}
        emit: updates
      - updates
  time-order:
    from: [events, nothing]
    steps:
      - aggregate: {k: $key, n: count(*), total: sum(v)}
      - updates
sinks:
  out: {from: "${OPERATOR}", write: out.jsonl}
