package keyline.bench;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.ScalarFunction;

/**
 * Times one Nexmark query. Arguments: QUERY FORMAT LABELS OUTPUT WARM_UP_EVENTS FEW_EVENTS EVENTS, where the last four
 * are folders. The run on a few events is what it takes to plan a job and to start and stop a cluster, and is subtracted.
 */
public final class Nexmark {
    private static final String PERSON = "id BIGINT, name STRING, city STRING, state STRING";
    private static final String AUCTION = "id BIGINT, item_name STRING, description STRING, initial_bid BIGINT, "
            + "reserve BIGINT, expires TIMESTAMP(3), seller BIGINT, category BIGINT, extra STRING";
    private static final String BID = "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, extra STRING";

    private record Cost(double seconds, double cpuSeconds) {
        static Cost soFar() {
            var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
            return new Cost(System.nanoTime() / 1e9, system.getProcessCpuTime() / 1e9);
        }

        Cost less(Cost other) {
            return new Cost(seconds - other.seconds, cpuSeconds - other.cpuSeconds);
        }
    }

    /** The file connector has no lookups, and a join with the file would keep every bid. */
    public static final class LabelOf extends ScalarFunction {
        private final String path;
        private transient Map<Long, StringData> labels;

        public LabelOf(String path) {
            this.path = path;
        }

        @Override
        public void open(FunctionContext context) throws IOException {
            labels = new HashMap<>();
            Files.readAllLines(Path.of(path)).stream().skip(1).map(line -> line.split(","))
                    .forEach(cells -> labels.put(Long.valueOf(cells[0]), StringData.fromString(cells[1])));
        }

        public @DataTypeHint(value = "STRING", bridgedTo = StringData.class) StringData eval(Long id) {
            return labels.get(id);
        }
    }

    public static final class CountLetter extends ScalarFunction {
        public long eval(String text, String letter) {
            long count = 0;
            for (int at = text.indexOf(letter); at >= 0; at = text.indexOf(letter, at + 1)) {
                count++;
            }
            return count;
        }
    }

    private final String query;
    private final String format;
    private final String labels;

    private Nexmark(String query, String format, String labels) {
        this.query = query;
        this.format = format;
        this.labels = labels;
    }

    public static void main(String[] args) throws Exception {
        Nexmark nexmark = new Nexmark(args[0], args[1], args[2]);
        nexmark.run(args[4], args[3] + "-warm-up");
        Cost startUp = nexmark.run(args[5], args[3] + "-start-up");
        Cost cost = nexmark.run(args[6], args[3]).less(startUp);
        System.out.printf(Locale.ROOT, "{\"seconds\": %f, \"cpu_seconds\": %f}%n", cost.seconds, cost.cpuSeconds);
        System.exit(0);
    }

    private Cost run(String events, String output) throws Exception {
        Cost before = Cost.soFar();
        TableEnvironment tables = TableEnvironment.create(settings());
        tables.createTemporarySystemFunction("label_of", new LabelOf(labels));
        tables.createTemporarySystemFunction("count_letter", new CountLetter());
        String person = declare("people", PERSON);
        String auction = declare("auctions", AUCTION);
        String bid = declare("bids", BID);
        tables.executeSql("""
                CREATE TABLE events (
                    event_type INT, person ROW<%s>, auction ROW<%s>, bid ROW<%s>,
                    date_time AS coalesce(bid.date_time, auction.date_time, person.date_time),
                    WATERMARK FOR date_time AS date_time - INTERVAL '4' SECONDS
                ) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '%s')
                """.formatted(person, auction, bid, events.replace("'", "''")));
        tables.executeSql(view("people", "person", person, 0));
        tables.executeSql(view("auctions", "auction", auction, 1));
        tables.executeSql(view("bids", "bid", bid, 2));
        // With one file for each task, a key's last line is its last row.
        TableDescriptor sink = TableDescriptor.forConnector("filesystem").format(format).option("path", output)
                .option("sink.rolling-policy.file-size", "1tb").build();
        tables.sqlQuery(query).executeInsert(sink).await();
        return Cost.soFar().less(before);
    }

    private static Configuration settings() {
        Configuration settings = Cluster.tuned(Runtime.getRuntime().availableProcessors());
        Map.of("table.local-time-zone", "UTC",
                "state.backend.type", "hashmap",
                "table.exec.mini-batch.enabled", "true",
                "table.exec.mini-batch.allow-latency", "2s",
                "table.exec.mini-batch.size", "50000",
                "table.optimizer.distinct-agg.split.enabled", "true").forEach(settings::setString);
        return settings;
    }

    /** The connector decodes all declared fields of a nested row, so it is told only of those that the query names. */
    private String declare(String view, String fields) {
        return Arrays.stream(fields.split(", "))
                .filter(field -> mentions(view) && mentions(field.split(" ")[0]))
                .map(field -> field + ", ").collect(Collectors.joining()) + "date_time TIMESTAMP(3)";
    }

    private boolean mentions(String name) {
        return Pattern.compile("\\b" + name + "\\b").matcher(query).find();
    }

    private static String view(String name, String row, String fields, int eventType) {
        String columns = Arrays.stream(fields.split(", ")).map(field -> field.split(" ")[0])
                .map(field -> field.equals("date_time") ? field : row + "." + field).collect(Collectors.joining(", "));
        return "CREATE VIEW %s AS SELECT %s FROM events WHERE event_type = %d".formatted(name, columns, eventType);
    }
}
