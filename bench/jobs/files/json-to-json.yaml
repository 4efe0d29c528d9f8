# Every visit, with its size in KiB.
sources:
  in:
    read: visits.jsonl
    schema:
      visitor: int
      url: string
      status: int
      bytes: int
      seen_at: timestamp
streams:
  results:
    from: in
    steps:
      - set: {kib: bytes // 1024}
sinks:
  out: {from: results, write: "-"}
