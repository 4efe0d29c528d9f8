# The bids whose channel has an id, by its name or in the URL.
sources:
  events:
    read: events.jsonl
    schema:
      event_type: int
      bid: {auction: int, bidder: int, price: int, channel: string, url: string}
streams:
  bids:
    from: events
    steps:
      - filter: event_type = 2
      - map: bid
      - set:
          channel_id: >-
            case lower(channel) when 'apple' then '0' when 'google' then '1' when 'facebook' then '2' when 'baidu' then '3'
            else nullif(regexp_extract(url, '(&|^)channel_id=([^&]*)', 2), '') end
      - filter: channel_id is not null
      - drop: url
sinks:
  out: {from: bids, write: "-"}
