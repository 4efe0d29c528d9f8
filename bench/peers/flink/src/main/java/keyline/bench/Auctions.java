package keyline.bench;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

/** Workload F in streaming SQL. Arguments: INPUT_FILE OUTPUT_FOLDER. */
public final class Auctions {
    private Auctions() {}

    public static void main(String[] args) throws Exception {
        Configuration settings = Cluster.tuned(Runtime.getRuntime().availableProcessors());
        settings.setString("table.local-time-zone", "UTC");
        settings.setString("table.optimizer.agg-phase-strategy", "TWO_PHASE");
        TableEnvironment tables = TableEnvironment.create(settings);
        tables.executeSql("""
                CREATE TABLE bids (
                    auction BIGINT, price BIGINT, date_time BIGINT,
                    event_time AS TO_TIMESTAMP_LTZ(date_time, 3),
                    WATERMARK FOR event_time AS event_time
                ) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '%s')
                """.formatted(quoted(args[0])));
        tables.executeSql("""
                CREATE TABLE results (auction BIGINT, window_start TIMESTAMP(3), bids BIGINT, highest BIGINT)
                WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '%s')
                """.formatted(quoted(args[1])));
        tables.executeSql("""
                INSERT INTO results
                SELECT auction, window_start, COUNT(*), MAX(price)
                FROM TABLE(TUMBLE(TABLE bids, DESCRIPTOR(event_time), INTERVAL '10' SECONDS))
                WHERE price >= 10000
                GROUP BY auction, window_start, window_end
                """).await();
    }

    private static String quoted(String path) {
        return path.replace("'", "''");
    }
}
