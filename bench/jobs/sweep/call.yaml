# The step `call`, for the runner of `bench/workloads/sweep/runner.cpp`.
types:
  pair: {k: int, v: int}
functions:
  triple:
    operator: map
    inputs:
      - {name: pair, type: pair}
    output: {type: pair}
sources:
  events:
    read: events.jsonl
    schema: {k: int, other: int, v: int}
streams:
  call:
    from: events
    steps:
      - call: triple
sinks:
  out: {from: call, write: out.jsonl}
