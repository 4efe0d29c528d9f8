# Calls three C++ functions, whose bodies are in functions.cpp. docs/functions.md says how to build its runner.
types:
  coupon:
    code: string
    cents: int
    until: date?
  credit:
    member: string
    amount: decimal(10,2)
    until: date?
functions:
  has-owner:
    operator: filter
    inputs:
      - {name: user-id, type: string, kind: key}
      - {name: coupon, type: coupon}
  coupon-to-credit:
    operator: map
    inputs:
      - {name: user-id, type: string, kind: key}
      - {name: coupon, type: coupon}
    output: {type: credit}
  by-expiry:
    operator: filter-map
    inputs:
      - {name: credit, type: credit}
    output:
      type: key-value
      properties: {key: {type: date}, value: {type: credit}}
sources:
  coupons:
    read: ../data/vouchers.jsonl
    schema: {member: string, code: string, cents: int, until: date}
    key: member
streams:
  credits:
    from: coupons
    steps:
      - call: has-owner
      - call: coupon-to-credit
      - call: by-expiry
      - map: {expires: $key, member: member, amount: amount}
sinks:
  out: {from: credits, write: "-"}
