# A stream for each step with state, named after its verb. `bench/run sweep` runs one at a time, and sets the variables.
sources:
  events:
    read: events.jsonl
    schema: {k: int, other: int, v: int, t: timestamp(ms)}
    key: ${KEY:-k}
    time: t
    max_delay: ${SPAN}
  nothing:
    read: nothing.jsonl
    schema: {k: int, other: int, v: int, t: timestamp(ms)}
    key: ${KEY:-k}
    time: t
    max_delay: ${SPAN}
streams:
  evens: {from: events, steps: [filter: v % 2 = 0]}
  odds: {from: events, steps: [filter: v % 2 = 1]}
  even_rows: {from: evens, steps: [latest]}
  odd_rows: {from: odds, steps: [latest]}

  aggregate:
    from: events
    steps:
      - aggregate: {n: count(*), total: sum(v)}
      - updates
  aggregate-ttl:
    from: events
    steps:
      - aggregate: {n: count(*), total: sum(v)}
        ttl: ${SPAN}
      - changes
      - map: after
  aggregate-distinct:
    from: events
    steps:
      - aggregate: {n: count(distinct other)}
      - updates
  aggregate-until:
    from: events
    steps:
      - aggregate: {n: count(*), total: sum(v)}
        until: n = 2
  aggregate-regrouped:
    from: events
    steps:
      - latest
      - key_by: other
      - aggregate: {n: count(*), total: sum(v)}
      - changes
      - map: after
  aggregate-regrouped-max:
    from: events
    steps:
      - key_by: epoch_ms(t)
      - latest
      - key_by: ${KEY:-k}
      - aggregate: {most: max(v)}
      - changes
      - map: after
  aggregate-tumble:
    from: events
    steps:
      - aggregate: {n: count(*), total: sum(v)}
        window: {tumble: "${SPAN}"}
  aggregate-tumble-updates:
    from: events
    steps:
      - aggregate: {n: count(*), total: sum(v)}
        window: {tumble: "${SPAN}"}
        emit: updates
      - updates
  aggregate-hop:
    from: events
    steps:
      - aggregate: {n: count(*), total: sum(v)}
        window: {hop: "${SPAN}", every: "${HALF_SPAN}"}
  aggregate-session:
    from: events
    steps:
      - aggregate: {n: count(*), total: sum(v)}
        window: {session: "${RANGE}"}
  aggregate-trailing:
    from: events
    steps:
      - aggregate: {n: count(*), total: sum(v)}
        window: {trailing: "${SPAN}"}
      - map: {n: n, total: total}
  aggregate-count:
    from: events
    steps:
      - aggregate: {n: count(*), total: sum(v)}
        window: {count: 100, every: 10}
  aggregate-time-order:
    from: [events, nothing]
    steps:
      - aggregate: {n: count(*), total: sum(v)}
      - updates
  state:
    from: events
    steps:
      - state: {total: int}
        update:
          total: coalesce($old.total, 0) + v
        set: {total: $new.total}
      - map: {total: total}
  first:
    from: events
    steps:
      - map: {v: v}
      - first
  latest:
    from: events
    steps:
      - latest
      - map: {k: k, v: v}
      - updates
  top:
    from: events
    steps:
      - map: {k: k, v: v}
      - {top: 3, by: v}
      - updates
  updates:
    from: events
    steps:
      - map: {v: v}
      - latest
      - updates
  changes:
    from: events
    steps:
      - map: {v: v}
      - latest
      - changes
  final:
    from: events
    steps:
      - aggregate: {n: count(*), total: sum(v)}
      - final
  lookup:
    from: evens
    steps:
      - {lookup: odd_rows, as: found}
      - map: {v: v, found: found.v}
  lookup-as-of:
    from: evens
    steps:
      - {lookup: odd_rows, as: found, as_of: time}
      - map: {v: v, found: found.v}
  join:
    from: evens
    steps:
      - {join: odds, as: found, within: "${RANGE}"}
      - map: {v: v, found: found.v}
  join-outer:
    from: evens
    steps:
      - {join: odds, as: found, within: "${RANGE}", type: outer}
      - map: {v: v, found: found.v}
  join-tables:
    from: even_rows
    steps:
      - {join: odd_rows, as: found}
      - map: {v: v, found: found.v}
      - changes
      - map: after
  join-foreign-key:
    from: even_rows
    steps:
      - {join: odd_rows, as: found, on: "${OTHER_KEY:-other}"}
      - map: {v: v, found: found.v}
      - changes
      - map: after
sinks:
  out: {from: "${ROW}", write: out.jsonl}
