# Paths of a web server that failed at least twice in two minutes, looked at every minute.
sources:
  requests:
    read: data/access.log
    format:
      type: regex
      pattern: '^\S+ \S+ \S+ \[(?P<at>[^\]]+)\] "\S+ (?P<path>\S+) [^"]*" (?P<status>\d+) \S+$'
    schema:
      at: timestamp('%d/%b/%Y:%H:%M:%S %z')
      path: string
      status: int
    time: at
    max_delay: 30s
streams:
  failing:
    from: requests
    steps:
      - key_by: path
      - aggregate:
          until: $window_end
          path: $key
          requests: count(*)
          errors: count(*) filter (where status >= 500)
        window: {hop: 2m, every: 1m}
      - filter: errors >= 2
sinks:
  out: {from: failing, write: "-"}
