# Every step that keeps state, each with a way to give it up. No key comes back after twenty seconds.
sources:
  events:
    read: tcp://127.0.0.1:${TCP_PORT}
    schema: &fields {id: int, at: timestamp(ms)}
    key: id
    time: at
    max_delay: 1s
  entries:
    read: logs/app.log
    follow: true
    schema: *fields
    key: id
    time: at
    max_delay: 1s
  requests:
    read: http://127.0.0.1:${HTTP_PORT}/in
    schema: *fields
    key: id
streams:
  wide:
    from: events
    steps:
      - set:
          text: cast(id as string) || '${PADDING}'
  remembered:
    from: wide
    steps:
      - state: {text: string}
        update: {text: text}
        set: {text: $old.text}
        ttl: 40s
      - map: {id: id}
  distinct:
    from: wide
    steps:
      - key_by: id // 500
      - aggregate:
          id: count(distinct substr(text, 1, 200))
        window: {tumble: 30s}
  hops:
    from: events
    steps:
      - aggregate: {id: max(id)}
        window: {hop: 30s, every: 10s}
  sessions:
    from: events
    steps:
      - aggregate: {id: first(id)}
        window: {session: 25s}
  recent:
    from: events
    steps:
      - aggregate: {id: max(id)}
        window: {trailing: 25s}
      - aggregate: {id: max(id)}
        window: {count: 2, every: 1}
        ttl: 25s
  leaders:
    from: events
    steps:
      - key_by: id // 100
      - {top: 3, by: id % 7, ttl: 25s}
      - changes
      - map: {id: after.id}
  rows:
    from: entries
    steps:
      - latest:
        ttl: 25s
  groups:
    from: rows
    steps:
      - key_by: id // 100
      - aggregate: {id: max(id)}
  grouped_rows:
    from: rows
    steps:
      - {join: groups, on: id // 100, as: other}
      - changes
      - map: {id: after.id}
  paired:
    from: events
    steps:
      - first:
        ttl: 25s
      - {join: entries, as: other, type: outer, within: 12s}
      - map: {id: id}
  looked_up:
    from: events
    steps:
      - {lookup: rows, as: now}
      - {lookup: rows, as: earlier, as_of: time}
      - map: {id: earlier.id}
  answers:
    from: requests
    steps:
      - state: {seen: int}
        update:
          seen: coalesce($old.seen, 0) + 1
        set: {seen: $new.seen}
        ttl: 25s
  visits:
    from: requests
    steps:
      - aggregate: {id: count(*)}
        window: {session: 25s}
sinks:
  replies: {from: answers, reply: requests, timeout: 1m}
  out:
    from: [remembered, distinct, hops, sessions, recent, leaders, grouped_rows, paired, looked_up, visits]
    write: "-"
