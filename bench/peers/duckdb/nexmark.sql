-- What each Nexmark query has given once input ends. `line` settles ties as source order does.

-- name: load
CREATE TABLE events AS
SELECT *, row_number() OVER () AS line
FROM read_json($events, format = 'newline_delimited', columns = {
    event_type: 'INTEGER',
    person: 'STRUCT(id BIGINT, name TEXT, city TEXT, state TEXT, date_time TIMESTAMP)',
    auction: 'STRUCT(id BIGINT, item_name TEXT, description TEXT, initial_bid BIGINT, reserve BIGINT,
                     date_time TIMESTAMP, expires TIMESTAMP, seller BIGINT, category BIGINT, extra TEXT)',
    bid: 'STRUCT(auction BIGINT, bidder BIGINT, price BIGINT, channel TEXT, url TEXT, date_time TIMESTAMP, extra TEXT)'});
CREATE VIEW people AS SELECT person.*, line FROM events WHERE event_type = 0;
CREATE VIEW auctions AS SELECT auction.*, line FROM events WHERE event_type = 1;
CREATE VIEW bids AS SELECT bid.*, line FROM events WHERE event_type = 2;
CREATE VIEW labels AS FROM read_csv($labels, columns = {id: 'BIGINT', label: 'TEXT'}, header = true);
CREATE MACRO tumbled(instant) AS time_bucket(INTERVAL 10 SECONDS, instant);

-- name: q0
SELECT auction, bidder, price, date_time, extra FROM bids;

-- name: q1
SELECT auction, bidder, 0.908 * price AS price, date_time, extra FROM bids;

-- name: q2
SELECT auction, price FROM bids WHERE mod(auction, 123) = 0;

-- name: q3
SELECT p.name, p.city, p.state, a.id
FROM auctions a JOIN people p ON a.seller = p.id
WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA');

-- name: q4
SELECT category, sum(winning) // count(*) AS mean_price
FROM (
    SELECT a.category, max(b.price) AS winning
    FROM auctions a JOIN bids b ON b.auction = a.id AND b.date_time BETWEEN a.date_time AND a.expires
    GROUP BY a.id, a.category)
GROUP BY category;

-- name: q5
WITH counts AS (
    SELECT auction, time_bucket(INTERVAL 2 SECONDS, date_time) - to_seconds(2 * back) AS window_start, count(*) AS bids
    FROM bids, range(5) AS hops(back) GROUP BY ALL)
SELECT auction, bids FROM counts QUALIFY bids = max(bids) OVER (PARTITION BY window_start);

-- name: q7
WITH highest AS (SELECT tumbled(date_time) AS window_start, max(price) AS price FROM bids GROUP BY ALL)
SELECT auction, bidder, price, date_time, extra
FROM bids JOIN highest USING (price)
WHERE date_time BETWEEN window_start AND window_start + INTERVAL 10 SECONDS;

-- name: q8
SELECT DISTINCT p.id, p.name, tumbled(p.date_time) AS window_start
FROM people p JOIN auctions a ON a.seller = p.id AND tumbled(a.date_time) = tumbled(p.date_time);

-- name: q9
SELECT a.* EXCLUDE (line), b.auction, b.bidder, b.price, b.date_time AS bid_date_time, b.extra AS bid_extra
FROM auctions a JOIN bids b ON b.auction = a.id AND b.date_time BETWEEN a.date_time AND a.expires
QUALIFY row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.date_time, b.line) = 1;

-- name: q10
SELECT auction, bidder, price, date_time, extra,
    strftime(date_time, '%Y-%m-%d') AS bid_day, strftime(date_time, '%H:%M') AS bid_minute
FROM bids;

-- name: q11
WITH gaps AS (
    SELECT bidder, date_time, date_time - lag(date_time) OVER (PARTITION BY bidder ORDER BY date_time) AS gap FROM bids),
sessions AS (
    SELECT *, count(*) FILTER (gap > INTERVAL 10 SECONDS) OVER (PARTITION BY bidder ORDER BY date_time) AS session
    FROM gaps)
SELECT bidder, count(*) AS bids, min(date_time) AS window_start, max(date_time) + INTERVAL 10 SECONDS AS window_end
FROM sessions GROUP BY bidder, session;

-- name: q12
SELECT bidder, count(*) AS bids, tumbled(date_time) AS window_start, window_start + INTERVAL 10 SECONDS AS window_end
FROM bids GROUP BY bidder, window_start;

-- name: q13
SELECT auction, bidder, price, date_time, label FROM bids JOIN labels ON labels.id = auction % 10000;

-- name: q14
SELECT auction, bidder, 0.908 * price AS price, date_time, extra,
    CASE WHEN hour(date_time) BETWEEN 8 AND 18 THEN 'day'
         WHEN hour(date_time) NOT BETWEEN 7 AND 19 THEN 'night'
         ELSE 'other' END AS time_of_day,
    len(regexp_extract_all(extra, 'c')) AS letters
FROM bids WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000;

-- name: q15
SELECT CAST(date_time AS DATE) AS bid_day,
    count(*) AS bids,
    count(*) FILTER (WHERE price < 10000) AS low_bids,
    count(*) FILTER (WHERE price >= 10000 and price < 1000000) AS middle_bids,
    count(*) FILTER (WHERE price >= 1000000) AS high_bids,
    count(DISTINCT bidder) AS bidders,
    count(DISTINCT bidder) FILTER (WHERE price < 10000) AS low_bidders,
    count(DISTINCT bidder) FILTER (WHERE price >= 10000 and price < 1000000) AS middle_bidders,
    count(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS high_bidders,
    count(DISTINCT auction) AS auctions,
    count(DISTINCT auction) FILTER (WHERE price < 10000) AS low_auctions,
    count(DISTINCT auction) FILTER (WHERE price >= 10000 and price < 1000000) AS middle_auctions,
    count(DISTINCT auction) FILTER (WHERE price >= 1000000) AS high_auctions
FROM bids GROUP BY CAST(date_time AS DATE);

-- name: q16
SELECT channel, CAST(date_time AS DATE) AS bid_day, max(strftime(date_time, '%H:%M')) AS bid_minute,
    count(*) AS bids,
    count(*) FILTER (WHERE price < 10000) AS low_bids,
    count(*) FILTER (WHERE price >= 10000 and price < 1000000) AS middle_bids,
    count(*) FILTER (WHERE price >= 1000000) AS high_bids,
    count(DISTINCT bidder) AS bidders,
    count(DISTINCT bidder) FILTER (WHERE price < 10000) AS low_bidders,
    count(DISTINCT bidder) FILTER (WHERE price >= 10000 and price < 1000000) AS middle_bidders,
    count(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS high_bidders,
    count(DISTINCT auction) AS auctions,
    count(DISTINCT auction) FILTER (WHERE price < 10000) AS low_auctions,
    count(DISTINCT auction) FILTER (WHERE price >= 10000 and price < 1000000) AS middle_auctions,
    count(DISTINCT auction) FILTER (WHERE price >= 1000000) AS high_auctions
FROM bids GROUP BY channel, CAST(date_time AS DATE);

-- name: q17
SELECT auction, CAST(date_time AS DATE) AS bid_day,
    count(*) AS bids,
    count(*) FILTER (WHERE price < 10000) AS low_bids,
    count(*) FILTER (WHERE price >= 10000 and price < 1000000) AS middle_bids,
    count(*) FILTER (WHERE price >= 1000000) AS high_bids,
    min(price) AS least_price, max(price) AS greatest_price,
    sum(price) // count(*) AS mean_price, sum(price) AS total_price
FROM bids GROUP BY auction, CAST(date_time AS DATE);

-- name: q18
SELECT * EXCLUDE (line) FROM bids
QUALIFY row_number() OVER (PARTITION BY bidder, auction ORDER BY date_time DESC, line DESC) = 1;

-- name: q19
SELECT * EXCLUDE (line), row_number() OVER (PARTITION BY auction ORDER BY price DESC, line) AS place
FROM bids QUALIFY place <= 10;

-- name: q20
SELECT b.auction, b.bidder, b.price, b.channel, b.url, b.date_time, b.extra, a.item_name, a.description, a.initial_bid,
    a.reserve, a.date_time AS auction_date_time, a.expires, a.seller, a.category, a.extra AS auction_extra
FROM bids b JOIN auctions a ON b.auction = a.id
WHERE a.category = 10;

-- name: q21
SELECT * FROM (
    SELECT auction, bidder, price, channel,
        CASE lower(channel) WHEN 'apple' THEN '0' WHEN 'google' THEN '1' WHEN 'facebook' THEN '2' WHEN 'baidu' THEN '3'
        ELSE nullif(regexp_extract(url, '(&|^)channel_id=([^&]*)', 2), '') END AS channel_id
    FROM bids)
WHERE channel_id IS NOT NULL;

-- name: q22
SELECT auction, bidder, price, channel,
    split_part(url, '/', 4) AS folder1, split_part(url, '/', 5) AS folder2, split_part(url, '/', 6) AS folder3
FROM bids;
