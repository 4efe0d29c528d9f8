-- The inputs of `bench/run files`, each under its file's name. `i` counts the lines, and `draw` is seeded.

-- name: sales.csv
-- Weights are multiples of 1/64, so that their sums do not depend on the order of adding.
SELECT i AS id,
       'store-' || draw(i, 0, 200) AS store,
       draw(i, 1, 50) AS till,
       draw(i, 2, $lines) AS customer,
       TIMESTAMP '2026-01-01' + to_seconds(i * 604800 // $lines) AS sold_at,
       1 + draw(i, 3, 9) AS quantity,
       (draw(i, 4, 100000) / 100)::DECIMAL(10, 2) AS price,
       draw(i, 5, 1000000) / 64 AS weight,
       ['gift', 'paid by card', 'returned, then sold again', 'no remarks'][1 + draw(i, 6, 4)] AS note
FROM range($lines) AS lines(i);

-- name: visits.jsonl
SELECT draw(i, 0, 1000000) AS visitor,
       'https://shop.example/catalogue/departments/' || draw(i, 1, 100) || '/products/' || md5(draw(i, 2, 1000)::TEXT)
           || '?from=newsletter' AS url,
       [200, 200, 200, 304, 404][1 + draw(i, 3, 5)] AS status,
       draw(i, 4, 100000) AS bytes,
       strftime(TIMESTAMP '2026-01-01' + to_seconds(i // 100), '%Y-%m-%dT%H:%M:%SZ') AS seen_at
FROM range($lines // 2) AS lines(i);

-- name: readings.jsonl
SELECT i AS id, 'device-' || draw(i, 0, 1000) AS device,
       draw(i, 1, 100000) AS count0, draw(i, 2, 100000) / 100 AS level0, 'tag-' || draw(i, 3, 1000) AS tag0,
       draw(i, 4, 100000) AS count1, draw(i, 5, 100000) / 100 AS level1, 'tag-' || draw(i, 6, 1000) AS tag1,
       draw(i, 7, 100000) AS count2, draw(i, 8, 100000) / 100 AS level2, 'tag-' || draw(i, 9, 1000) AS tag2,
       draw(i, 10, 100000) AS count3, draw(i, 11, 100000) / 100 AS level3, 'tag-' || draw(i, 12, 1000) AS tag3,
       draw(i, 13, 100000) AS count4, draw(i, 14, 100000) / 100 AS level4, 'tag-' || draw(i, 15, 1000) AS tag4,
       draw(i, 16, 100000) AS count5, draw(i, 17, 100000) / 100 AS level5, 'tag-' || draw(i, 18, 1000) AS tag5,
       draw(i, 19, 100000) AS count6, draw(i, 20, 100000) / 100 AS level6, 'tag-' || draw(i, 21, 1000) AS tag6,
       draw(i, 22, 100000) AS count7, draw(i, 23, 100000) / 100 AS level7, 'tag-' || draw(i, 24, 1000) AS tag7,
       draw(i, 25, 100000) AS count8, draw(i, 26, 100000) / 100 AS level8, 'tag-' || draw(i, 27, 1000) AS tag8,
       draw(i, 28, 100000) AS count9, draw(i, 29, 100000) / 100 AS level9, 'tag-' || draw(i, 30, 1000) AS tag9,
       draw(i, 31, 100000) AS count10, draw(i, 32, 100000) / 100 AS level10, 'tag-' || draw(i, 33, 1000) AS tag10,
       draw(i, 34, 100000) AS count11, draw(i, 35, 100000) / 100 AS level11, 'tag-' || draw(i, 36, 1000) AS tag11,
       draw(i, 37, 100000) AS count12, draw(i, 38, 100000) / 100 AS level12, 'tag-' || draw(i, 39, 1000) AS tag12,
       draw(i, 40, 100000) AS count13, draw(i, 41, 100000) / 100 AS level13, 'tag-' || draw(i, 42, 1000) AS tag13,
       draw(i, 43, 100000) AS count14, draw(i, 44, 100000) / 100 AS level14, 'tag-' || draw(i, 45, 1000) AS tag14,
       draw(i, 46, 100000) AS count15, draw(i, 47, 100000) / 100 AS level15, 'tag-' || draw(i, 48, 1000) AS tag15
FROM range($lines // 10) AS lines(i);

-- name: orders.jsonl
SELECT i AS id,
       {id: draw(i, 0, 100000), address: {city: 'city-' || draw(i, 1, 500), country: 'country-' || draw(i, 2, 20)}}
           AS customer,
       [{sku: 'sku-' || draw(i * 8 + n, 3, 1000), quantity: 1 + draw(i * 8 + n, 4, 5), cents: draw(i * 8 + n, 5, 10000)}
        FOR n IN range(1 + draw(i, 6, 5))] AS items
FROM range($lines // 4) AS lines(i);

-- name: access.log
SELECT format('10.{}.{}.{} - - [{} +0000] "{} /products/{}/photo-{}.jpg HTTP/1.1" {} {}',
              draw(i, 0, 256), draw(i, 1, 256), draw(i, 2, 256),
              strftime(TIMESTAMP '2026-01-01' + to_seconds(i // 100), '%d/%b/%Y:%H:%M:%S'),
              ['GET', 'GET', 'GET', 'POST'][1 + draw(i, 3, 4)], draw(i, 4, 1000), draw(i, 5, 10),
              [200, 200, 200, 304, 404][1 + draw(i, 6, 5)], draw(i, 7, 100000)) AS line
FROM range($lines // 4) AS lines(i);
