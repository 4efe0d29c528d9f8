# Each entrant's first submission stands, and later ones are ignored.
sources:
  submissions:
    read: data/submissions.csv
    schema: {entrant: int, text: string}
    key: entrant
streams:
  accepted:
    from: submissions
    steps:
      - first
sinks:
  out: {from: accepted, write: "-"}
