-- The Nexmark queries in streaming SQL. Nexmark.java declares their views and functions.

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
SELECT category, sum(winning) / count(*) AS mean_price
FROM (
    SELECT a.category, max(b.price) AS winning
    FROM auctions a JOIN bids b ON b.auction = a.id AND b.date_time BETWEEN a.date_time AND a.expires
    GROUP BY a.id, a.category)
GROUP BY category;

-- name: q5
WITH counts AS (
    SELECT auction, window_start, window_end, count(*) AS bids
    FROM HOP(TABLE bids, DESCRIPTOR(date_time), INTERVAL '2' SECONDS, INTERVAL '10' SECONDS)
    GROUP BY auction, window_start, window_end),
most AS (SELECT window_start, window_end, max(bids) AS bids FROM counts GROUP BY window_start, window_end)
SELECT c.auction, c.bids
FROM counts c JOIN most m ON c.window_start = m.window_start AND c.window_end = m.window_end AND c.bids = m.bids;

-- name: q7
WITH highest AS (
    SELECT window_time, max(price) AS price
    FROM TUMBLE(TABLE bids, DESCRIPTOR(date_time), INTERVAL '10' SECONDS)
    GROUP BY window_start, window_end, window_time)
SELECT b.auction, b.bidder, b.price, b.date_time, b.extra
FROM bids b JOIN highest h ON b.price = h.price
WHERE b.date_time BETWEEN h.window_time - INTERVAL '9.999' SECONDS AND h.window_time + INTERVAL '0.001' SECONDS;

-- name: q8
WITH newcomers AS (
    SELECT id, name, window_start, window_end
    FROM TUMBLE(TABLE people, DESCRIPTOR(date_time), INTERVAL '10' SECONDS)
    GROUP BY id, name, window_start, window_end),
sellers AS (
    SELECT seller, window_start, window_end
    FROM TUMBLE(TABLE auctions, DESCRIPTOR(date_time), INTERVAL '10' SECONDS)
    GROUP BY seller, window_start, window_end)
SELECT n.id, n.name, n.window_start
FROM newcomers n JOIN sellers s ON n.id = s.seller AND n.window_start = s.window_start AND n.window_end = s.window_end;

-- name: q9
SELECT id, item_name, description, initial_bid, reserve, date_time, expires, seller, category, extra,
    auction, bidder, price, bid_date_time, bid_extra
FROM (
    SELECT a.*, b.auction, b.bidder, b.price, b.date_time AS bid_date_time, b.extra AS bid_extra,
        row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.date_time) AS place
    FROM auctions a JOIN bids b ON b.auction = a.id AND b.date_time BETWEEN a.date_time AND a.expires)
WHERE place = 1;

-- name: q10
SELECT auction, bidder, price, date_time, extra,
    date_format(date_time, 'yyyy-MM-dd') AS bid_day, date_format(date_time, 'HH:mm') AS bid_minute
FROM bids;

-- name: q11
SELECT bidder, count(*) AS bids, session_start(date_time, INTERVAL '10' SECONDS) AS window_start,
    session_end(date_time, INTERVAL '10' SECONDS) AS window_end
FROM bids GROUP BY bidder, SESSION(date_time, INTERVAL '10' SECONDS);

-- name: q12
SELECT bidder, count(*) AS bids, window_start, window_end
FROM TUMBLE(TABLE bids, DESCRIPTOR(date_time), INTERVAL '10' SECONDS)
GROUP BY bidder, window_start, window_end;

-- name: q13
SELECT * FROM (SELECT auction, bidder, price, date_time, label_of(mod(auction, 10000)) AS label FROM bids)
WHERE label IS NOT NULL;

-- name: q14
SELECT auction, bidder, 0.908 * price AS price, date_time, extra,
    CASE WHEN hour(date_time) BETWEEN 8 AND 18 THEN 'day'
         WHEN hour(date_time) NOT BETWEEN 7 AND 19 THEN 'night'
         ELSE 'other' END AS time_of_day,
    count_letter(extra, 'c') AS letters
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
SELECT channel, CAST(date_time AS DATE) AS bid_day, max(date_format(date_time, 'HH:mm')) AS bid_minute,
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
    sum(price) / count(*) AS mean_price, sum(price) AS total_price
FROM bids GROUP BY auction, CAST(date_time AS DATE);

-- name: q18
SELECT auction, bidder, price, channel, url, date_time, extra
FROM (SELECT *, row_number() OVER (PARTITION BY bidder, auction ORDER BY date_time DESC) AS place FROM bids)
WHERE place = 1;

-- name: q19
SELECT auction, bidder, price, channel, url, date_time, extra, place
FROM (SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC) AS place FROM bids)
WHERE place <= 10;

-- name: q20
SELECT b.auction, b.bidder, b.price, b.channel, b.url, b.date_time, b.extra, a.item_name, a.description, a.initial_bid,
    a.reserve, a.date_time AS auction_date_time, a.expires, a.seller, a.category, a.extra AS auction_extra
FROM bids b JOIN auctions a ON b.auction = a.id
WHERE a.category = 10;

-- name: q21
SELECT * FROM (
    SELECT auction, bidder, price, channel,
        CASE lower(channel) WHEN 'apple' THEN '0' WHEN 'google' THEN '1' WHEN 'facebook' THEN '2' WHEN 'baidu' THEN '3'
        ELSE regexp_extract(url, '(&|^)channel_id=([^&]*)', 2) END AS channel_id
    FROM bids)
WHERE channel_id IS NOT NULL;

-- name: q22
SELECT auction, bidder, price, channel,
    split_index(url, '/', 3) AS folder1, split_index(url, '/', 4) AS folder2, split_index(url, '/', 5) AS folder3
FROM bids;
