# A web server's log, taken apart by a regular expression.
sources:
  in:
    read: access.log
    format:
      type: regex
      pattern: '^\S+ \S+ \S+ \[[^\]]+\] "(?P<method>\S+) [^"]*" (?P<status>\d+) (?P<bytes>\d+)$'
    schema:
      method: string
      status: int
      bytes: int
streams:
  results:
    from: in
    steps:
      - key_by: {method: method, status: status}
      - aggregate: {method: $key.method, status: $key.status, bytes: sum(bytes)}
      - final
sinks:
  out: {from: results, write: "-"}
