-- The jobs of `bench/run files`. DuckDB is told all types, and need not keep the order of rows, which keyline does.

-- name: settings
SET preserve_insertion_order = false;
CREATE MACRO sales(path) AS TABLE FROM read_csv(path, header = true, auto_detect = false, columns = {
    id: 'BIGINT', store: 'TEXT', till: 'BIGINT', customer: 'BIGINT', sold_at: 'TIMESTAMP', quantity: 'BIGINT',
    price: 'DECIMAL(10, 2)', weight: 'DOUBLE', note: 'TEXT'});

-- name: csv
SELECT store, count(*) AS sales, sum(quantity) AS items FROM sales($input) WHERE quantity > 2 GROUP BY store;

-- name: compound-keys
SELECT store, till, sold_at::DATE AS day, sum(quantity) AS items FROM sales($input) GROUP BY ALL;

-- name: many-groups
SELECT customer, count(*) AS sales, sum(quantity) AS items FROM sales($input) GROUP BY customer;

-- name: float-sums
SELECT store, sum(weight * quantity) AS total, avg(weight) AS mean FROM sales($input) GROUP BY store;

-- name: decimal-sums
SELECT store, sum(price * quantity) AS revenue, max(price) AS dearest FROM sales($input) GROUP BY store;

-- name: csv-to-csv
SELECT *, price * quantity AS amount FROM sales($input);

-- name: csv-to-json
SELECT *, price * quantity AS amount FROM sales($input);

-- name: wide-json
SELECT device, sum(count3) AS total, max(level9) AS highest
FROM read_json($input, format = 'newline_delimited',
               columns = {device: 'TEXT', count3: 'BIGINT', level9: 'DOUBLE', tag14: 'TEXT'})
WHERE tag14 <> 'tag-0' GROUP BY device;

-- name: nested-json
SELECT country, item.sku, sum(item.quantity * item.cents) AS cents
FROM (
    SELECT customer.address.country, unnest(items) AS item
    FROM read_json($input, format = 'newline_delimited', columns = {
        customer: 'STRUCT(address STRUCT(country TEXT))', items: 'STRUCT(sku TEXT, quantity BIGINT, cents BIGINT)[]'}))
GROUP BY ALL;

-- name: long-keys
SELECT url, count(*) AS visits, sum(bytes) AS bytes
FROM read_json($input, format = 'newline_delimited', columns = {url: 'TEXT', bytes: 'BIGINT'}) GROUP BY url;

-- name: json-to-json
SELECT *, bytes // 1024 AS kib
FROM read_json($input, format = 'newline_delimited',
               columns = {visitor: 'BIGINT', url: 'TEXT', status: 'BIGINT', bytes: 'BIGINT', seen_at: 'TIMESTAMP'});

-- name: gzip
SELECT status, count(*) AS visits, sum(bytes) AS bytes
FROM read_json($input, format = 'newline_delimited', columns = {status: 'BIGINT', bytes: 'BIGINT'}) GROUP BY status;

-- name: zstd
SELECT status, count(*) AS visits, sum(bytes) AS bytes
FROM read_json($input, format = 'newline_delimited', columns = {status: 'BIGINT', bytes: 'BIGINT'}) GROUP BY status;

-- name: regex-extract
SELECT regexp_extract(url, '/departments/([0-9]+)/', 1) AS department, count(*) AS visits
FROM read_json($input, format = 'newline_delimited', columns = {url: 'TEXT'}) GROUP BY department;

-- name: regex-log
SELECT hit.method, hit.status::BIGINT AS status, sum(hit.bytes::BIGINT) AS bytes
FROM (
    SELECT regexp_extract(line, '^\S+ \S+ \S+ \[[^\]]+\] "(\S+) [^"]*" (\d+) (\d+)$$', ['method', 'status', 'bytes']) AS hit
    FROM read_csv($input, columns = {line: 'TEXT'}, header = false, delim = '\t', quote = '', auto_detect = false))
GROUP BY ALL;
