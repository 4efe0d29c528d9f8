import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.Joined;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.SlidingWindows;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;
import org.apache.kafka.streams.state.Stores;

/**
 * Runs Kafka Streams on the files in a folder. An input line is a side, a key, a value or `null`, and a time in
 * milliseconds. Each job's outputs are written as lines of a JSON array, for `test_kafka_streams.py`.
 */
public final class Reference {
    private static final Serde<String> TEXT = Serdes.String();
    private static final Duration GRACE = Duration.ofMillis(40);
    private static final JoinWindows RANGE = JoinWindows.ofTimeDifferenceAndGrace(ms(15), GRACE).after(ms(35));

    /** The left side and the right are topics of their own, and `all` has both. */
    private record Inputs(StreamsBuilder builder) {
        KStream<String, String> stream(String topic) {
            return builder.stream(topic);
        }

        KGroupedStream<String, String> groups() {
            return stream("all").groupByKey();
        }

        KTable<String, String> table(String topic) {
            return builder.table(topic);
        }
    }

    private record Job(String input, Function<Inputs, KStream<String, String>> build) {}

    private static Map<String, Job> jobs() {
        Map<String, Job> jobs = new TreeMap<>();
        jobs.put("rekey", new Job("late", in -> in.stream("all")
                .groupBy((key, value) -> group(value))
                .aggregate(() -> "0,0", Reference::add)
                .toStream()));
        jobs.put("tumble", windows(TimeWindows.ofSizeAndGrace(ms(100), GRACE)));
        jobs.put("hop", windows(TimeWindows.ofSizeAndGrace(ms(100), GRACE).advanceBy(ms(30))));
        jobs.put("session", new Job("in_time", in -> windowed(in.groups()
                .windowedBy(SessionWindows.ofInactivityGapAndGrace(ms(20), GRACE))
                .aggregate(() -> "0,0", Reference::add, (key, one, other) -> sum(one, other, 1)))));
        jobs.put("trailing", new Job("in_order", in -> windowed(in.groups()
                .windowedBy(SlidingWindows.ofTimeDifferenceWithNoGrace(ms(99)))
                .aggregate(() -> "0,0", Reference::add))));
        jobs.put("regroup", new Job("tables", in -> in.table("all")
                .groupBy((key, value) -> KeyValue.pair(group(value), value))
                .aggregate(() -> "0,0", Reference::add, (key, value, totals) -> sum(totals, "1," + value, -1))
                .toStream()));

        jobs.put("join_inner", streams((left, right) -> left.join(right, Reference::pair, RANGE)));
        jobs.put("join_left", streams((left, right) -> left.leftJoin(right, Reference::pair, RANGE)));
        jobs.put("join_outer", streams((left, right) -> left.outerJoin(right, Reference::pair, RANGE)));
        jobs.put("lookup", new Job("lookups", in -> in.stream("left").leftJoin(in.table("right"), Reference::pair)));
        jobs.put("as_of", new Job("lookups", Reference::asOf));

        jobs.put("tables_inner", tables((left, right) -> left.join(right, Reference::pair)));
        jobs.put("tables_left", tables((left, right) -> left.leftJoin(right, Reference::pair)));
        jobs.put("tables_outer", tables((left, right) -> left.outerJoin(right, Reference::pair)));
        jobs.put("foreign_inner", tables((left, right) -> left.join(right, Reference::group, Reference::pair)));
        jobs.put("foreign_left", tables((left, right) -> left.leftJoin(right, Reference::group, Reference::pair)));
        return jobs;
    }

    private static Job windows(TimeWindows windows) {
        return new Job("late", in -> windowed(in.groups().windowedBy(windows).aggregate(() -> "0,0", Reference::add)));
    }

    private static Job streams(BinaryOperator<KStream<String, String>> join) {
        return new Job("joins", in -> join.apply(in.stream("left"), in.stream("right")));
    }

    private static Job tables(BinaryOperator<KTable<String, String>> join) {
        return new Job("tables", in -> join.apply(in.table("left"), in.table("right")).toStream());
    }

    private static KStream<String, String> asOf(Inputs in) {
        var store = Stores.persistentVersionedKeyValueStore("versions", Duration.ofDays(1));
        KTable<String, String> versions = in.builder().table("right", Materialized.<String, String>as(store));
        var waiting = Joined.with(TEXT, TEXT, TEXT, "as-of", GRACE.multipliedBy(2));
        return in.stream("left").leftJoin(versions, Reference::pair, waiting);
    }

    private static KStream<String, String> windowed(KTable<Windowed<String>, String> table) {
        return table.toStream((key, totals) -> key.key() + "," + key.window().start() + "," + key.window().end());
    }

    private static Duration ms(long count) {
        return Duration.ofMillis(count);
    }

    private static String group(String value) {
        return String.valueOf(Long.parseLong(value) % 13);
    }

    private static String pair(String left, String right) {
        return left + "," + right;
    }

    /** Totals are a count and a sum. */
    private static String add(String key, String value, String totals) {
        return sum(totals, "1," + value, 1);
    }

    private static String sum(String totals, String more, int sign) {
        String[] one = totals.split(",");
        String[] other = more.split(",");
        return (Long.parseLong(one[0]) + sign * Long.parseLong(other[0])) + ","
                + (Long.parseLong(one[1]) + sign * Long.parseLong(other[1]));
    }

    private static List<String> run(String name, Job job, Path folder) throws IOException {
        Properties settings = new Properties();
        settings.put(StreamsConfig.APPLICATION_ID_CONFIG, name);
        settings.put(StreamsConfig.STATE_DIR_CONFIG, folder.resolve("state").toString());
        settings.put(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG, TEXT.getClass());
        settings.put(StreamsConfig.DEFAULT_VALUE_SERDE_CLASS_CONFIG, TEXT.getClass());
        settings.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 0);
        settings.put(StreamsConfig.DSL_STORE_SUPPLIERS_CLASS_CONFIG,
                BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers.class);
        // Otherwise unmatched records wait for the wall clock too.
        settings.put(StreamsConfig.InternalConfig.EMIT_INTERVAL_MS_KSTREAMS_OUTER_JOIN_SPURIOUS_RESULTS_FIX, 0L);

        List<String> lines = new ArrayList<>();
        StreamsBuilder builder = new StreamsBuilder();
        job.build().apply(new Inputs(builder)).foreach((key, value) ->
                lines.add("[[" + key + "]," + (value == null ? "null" : "[" + value + "]") + "]"));
        boolean readsAll = builder.build().describe().toString().contains("[all]");
        try (TopologyTestDriver driver = new TopologyTestDriver(builder.build(), settings)) {
            for (String line : Files.readAllLines(folder.resolve(job.input() + ".txt"))) {
                String[] fields = line.split(" ");
                driver.createInputTopic(readsAll ? "all" : fields[0], TEXT.serializer(), TEXT.serializer())
                        .pipeInput(fields[1], fields[2].equals("null") ? null : fields[2], Long.parseLong(fields[3]));
            }
        }
        return lines;
    }

    public static void main(String[] arguments) throws IOException {
        Path folder = Path.of(arguments[0]);
        for (Map.Entry<String, Job> job : jobs().entrySet()) {
            Files.write(folder.resolve(job.getKey() + ".out"), run(job.getKey(), job.getValue(), folder));
        }
    }
}
