# A step that does not set the key passes it on, so a later step reads the last one that was set.
sources:
  vouchers:
    read: data/vouchers.jsonl
    schema: {member: string, code: string, cents: int, until: date}
    key: member
streams:
  credits:
    from: vouchers
    steps:
      # Ignores the key.
      - map: {cents: cents, until: until}
      # Reads it. It is null for a voucher with no member.
      - filter: $key is not null
      # Reads it, and gives a new key along with the new value.
      - map:
          $key: until
          member: $key
          credit: cents * 2
      # Ignores it again.
      - set: {credit: credit + 5}
      - set: {expires: $key}
sinks:
  out: {from: credits, write: "-"}
