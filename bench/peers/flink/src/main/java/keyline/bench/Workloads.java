package keyline.bench;

import static java.time.Duration.ofSeconds;

import keyline.bench.Generator.Kind;
import org.apache.flink.api.common.functions.ReduceFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;

/** Workloads A to D on the DataStream API. Arguments: WORKLOAD RECORDS KEYS [--shards N]. */
public final class Workloads {
    private static final ReduceFunction<Row> ADD = (a, b) -> a.withValue(a.value + b.value);

    private final StreamExecutionEnvironment environment;
    private final long records;
    private final Records.Keys keys;

    private Workloads(StreamExecutionEnvironment environment, long records, Records.Keys keys) {
        this.environment = environment;
        this.records = records;
        this.keys = keys;
    }

    public static void main(String[] args) throws Exception {
        boolean hasShards = args.length == 5 && args[3].equals("--shards");
        if (args.length != 3 && !hasShards) {
            throw new IllegalArgumentException("expected WORKLOAD RECORDS KEYS [--shards N]");
        }
        String name = args[0];
        Configuration settings =
                Cluster.tuned(hasShards ? Integer.parseInt(args[4]) : Runtime.getRuntime().availableProcessors());
        if (name.startsWith("large-state")) {
            settings.setString("state.backend.type", "rocksdb");
            settings.setString("state.backend.rocksdb.use-bloom-filter", "true");
            settings.setString("state.backend.rocksdb.compression.per.level", "NO_COMPRESSION");
        }
        long keyCount = Long.parseLong(args[2]);
        var keys = name.endsWith("-zipf") ? Records.zipf(keyCount) : Records.uniform(keyCount);
        var environment = StreamExecutionEnvironment.getExecutionEnvironment(settings);
        new Workloads(environment, Long.parseLong(args[1]), keys).results(name).sinkTo(new ChecksumSink());
        environment.execute(name);
        System.out.println(ChecksumSink.report());
    }

    private DataStream<Row> results(String name) {
        return switch (name) {
            case "chain" -> source(Kind.INDEXED)
                    .map(record -> record.withValue(record.value * 3 + 1))
                    .filter(record -> record.value % 2 == 0)
                    .map(record -> record.withValue(record.value + record.key));
            case "running-sum" -> byKey(source(Kind.KEYED)).reduce(ADD);
            case "tumbling-count" -> tumblingSums(source(Kind.TIMED).map(record -> record.withValue(1)), 10);
            // Flink adds a record to each of its 60 windows, so it gets the sums of whole seconds instead.
            // Those windows share their first row, which therefore must not change.
            case "hopping-sum" -> byKey(tumblingSums(source(Kind.TIMED), 1))
                    .window(SlidingEventTimeWindows.of(ofSeconds(60), ofSeconds(1)))
                    .reduce((a, b) -> new Row(a.key, a.value + b.value));
            case "large-state", "large-state-zipf" -> byKey(source(Kind.KEYED)).map(new LargeState());
            default -> throw new IllegalArgumentException("unknown workload " + name);
        };
    }

    private DataStream<Row> source(Kind kind) {
        return environment
                .fromSequence(0, environment.getParallelism())
                .transform("generate", Types.VALUE(Row.class), new Generator(records, keys, kind));
    }

    private static DataStream<Row> tumblingSums(DataStream<Row> stream, int seconds) {
        return byKey(stream).window(TumblingEventTimeWindows.of(ofSeconds(seconds))).reduce(ADD);
    }

    private static KeyedStream<Row, Long> byKey(DataStream<Row> stream) {
        return stream.keyBy(record -> record.key, Types.LONG);
    }
}
