# The visits to each of 100,000 addresses of about 100 bytes.
sources:
  in:
    read: visits.jsonl
    schema:
      url: string
      bytes: int
streams:
  results:
    from: in
    steps:
      - key_by: url
      - aggregate: {url: $key, visits: count(*), bytes: sum(bytes)}
      - final
sinks:
  out: {from: results, write: "-"}
