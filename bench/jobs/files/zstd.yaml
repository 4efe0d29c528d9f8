# The visits with each status, from one compressed file.
sources:
  in:
    read: visits.jsonl.zst
    schema:
      status: int
      bytes: int
streams:
  results:
    from: in
    steps:
      - key_by: status
      - aggregate: {status: $key, visits: count(*), bytes: sum(bytes)}
      - final
sinks:
  out: {from: results, write: "-"}
