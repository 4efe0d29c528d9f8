-- Workload F. Windows are grouped as integers, and only the results become timestamps.
SET preserve_insertion_order = false;
COPY (
    SELECT auction, epoch_ms(slot * 10000) AS window_start, bids, highest
    FROM (
        SELECT auction, date_time // 10000 AS slot, count(*) AS bids, max(price) AS highest
        FROM read_json($input, format = 'newline_delimited',
                       columns = {auction: 'BIGINT', price: 'BIGINT', date_time: 'BIGINT'})
        WHERE price >= 10000
        GROUP BY auction, slot
    )
) TO $output (FORMAT json);
