# The visits to each department, which a regular expression takes from the address.
sources:
  in:
    read: visits.jsonl
    schema:
      url: string
streams:
  results:
    from: in
    steps:
      - key_by: regexp_extract(url, '/departments/([0-9]+)/', 1)
      - aggregate: {department: $key, visits: count(*)}
      - final
sinks:
  out: {from: results, write: "-"}
