# What each meter has used since its reading before, from readings that only count up.
sources:
  readings:
    read: data/readings.csv
    schema:
      meter: string
      day: date
      total: decimal(9,1)
    key: meter
streams:
  usage:
    from: readings
    steps:
      - filter: total is not null
      - state:
          total: decimal(9,1)
          day: date
        update:
          total: total
          day: day
        set:
          since: $old.day
          used: total - $old.total
      - filter: since is not null
      - drop: total
sinks:
  out: {from: usage, write: "-", format: csv}
