# Has every kind of state. The folder `saved` is from this job, so neither may change.
on_error: reject
sources:
  in:
    read: "-"
    schema: {k: string, n: int, at: timestamp(s)}
    key: k
    time: at
    max_delay: 2s
streams:
  wide:
    from: in
    steps:
      - set:
          text: k || (n % 7)::string
          price: (n * 0.25)::decimal(30,2)
          nested: "{yes: n % 2 = 0, day: at::date, gap: at - at::date::timestamp, of: [n / 3, null]}"
  running:
    from: wide
    steps:
      - aggregate:
          time: $time
          sums: "{a: count(*), b: sum(n), c: sum(price), d: avg(n / 3), e: stddev(n), f: sum(distinct n % 3)}"
          picks: "{a: min(text), b: max(n), c: max(nested), d: first(nested), e: arg_max(text, n), f: min(n, 2)}"
          estimates: "{a: approx_count_distinct(n), b: approx_quantile(n, 0.5)}"
      - final
  expiring:
    from: wide
    steps:
      - state: {previous: string, price: "decimal(30,2)"}
        update: {previous: text, price: price}
        set: {previous: $old.previous, price: $old.price}
        ttl: 20s
      - aggregate: {previous: list(previous), price: max(price)}
        ttl: 15s
      - changes
  paged:
    from: in
    steps:
      - flat_map: "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26]"
        as: part
      - key_by: {all: true}
      - aggregate:
          numbers: count(distinct n * 27 + part)
          texts: count(distinct (n * 27 + part)::string)
          list: sha256(list([n, part])::string)
      - final
  tumbling:
    from: wide
    steps:
      - aggregate: {k: $key, start: $window_start, texts: list(distinct text)}
        window: {tumble: 10s}
  hopping:
    from: wide
    steps:
      - key_by: n % 2
      - aggregate: {odd: $key, end: $window_end, sum: sum(price)}
        window: {hop: 20s, every: 10s}
  rows: {from: in, steps: [latest]}
  by_remainder: {from: in, steps: [key_by: n % 3, latest]}
  regrouped:
    from: rows
    steps:
      - {join: by_remainder, on: n % 3, as: other}
      - join: rows
        as: own
      - key_by: other.n % 2
      - aggregate: {most: max(own.n), sum: sum(n / 3), first: first(k)}
      - changes
  joined:
    from: in
    steps:
      - {lookup: rows, as: then, as_of: time}
      - {lookup: by_remainder, on: n % 3, as: now}
      - {join: tumbling, as: window, type: left, within: 6s}
  sliding:
    from: in
    steps:
      - aggregate: {recent: sum(n)}
        window: {trailing: 9s}
      - aggregate: {n: max(recent)}
        window: {count: 3, every: 1}
      - aggregate: {start: $window_start, all: list(n)}
        window: {session: 8s}
sinks:
  regrouped_out: {from: regrouped, write: regrouped.jsonl}
  joined_out: {from: joined, write: joined.jsonl}
  sliding_out: {from: sliding, write: sliding.jsonl}
  running_out: {from: running, write: running.jsonl}
  expiring_out: {from: expiring, write: expiring.jsonl}
  paged_out: {from: paged, write: paged.jsonl}
  tumbling_out: {from: tumbling, write: tumbling.jsonl}
  hopping_out: {from: hopping, write: hopping.csv}
  echo: {from: in, write: "-"}
