# A service: says whether a card may be used, from its uses in the last five minutes and its limit.
#   curl -d '{"card": 1, "amount": 12.50}' http://127.0.0.1:8080/uses
sources:
  limits:
    read: ../data/limits.csv
    schema: {card: int, most_uses: int}
    key: card
    envelope: upsert
  uses:
    read: http://127.0.0.1:${PORT:-8080}/uses
    durable: ${DURABLE:-true}
    schema:
      card: int
      amount: decimal(10,2)
    key: card
streams:
  decisions:
    from: uses
    steps:
      - aggregate:
          uses: count(*)
          spent: sum(amount)
        window: {trailing: 5m}
      - lookup: limits
        as: limits
      - map:
          card: card
          uses: uses
          spent: spent
          allowed: uses <= coalesce(limits.most_uses, 3)
sinks:
  answers: {from: decisions, reply: uses}
