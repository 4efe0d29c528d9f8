# A proposal is announced as soon as it has two votes, and only then.
sources:
  votes:
    read: data/votes.csv
    schema: {proposal: string, voter: string}
    key: proposal
streams:
  passed:
    from: votes
    steps:
      - aggregate: {proposal: $key, votes: count(*)}
        until: votes = 2
sinks:
  out: {from: passed, write: "-"}
