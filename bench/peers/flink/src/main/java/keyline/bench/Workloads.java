package keyline.bench;

import static java.time.Duration.ofSeconds;

import keyline.bench.Generator.Kind;
import org.apache.flink.api.common.functions.ReduceFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;

/** Workloads A to D on the DataStream API. Arguments: WORKLOAD RECORDS KEYS [--shards N]. */
public final class Workloads {
    private static final TypeInformation<Tuple2<Long, Long>> PAIR = Types.TUPLE(Types.LONG, Types.LONG);
    private static final ReduceFunction<Tuple2<Long, Long>> ADD = (a, b) -> Tuple2.of(a.f0, a.f1 + b.f1);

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

    private DataStream<Tuple2<Long, Long>> results(String name) {
        return switch (name) {
            case "chain" -> source(Kind.INDEXED)
                    .map(record -> Tuple2.of(record.f0, record.f1 * 3 + 1), PAIR)
                    .filter(record -> record.f1 % 2 == 0)
                    .map(record -> Tuple2.of(record.f0, record.f1 + record.f0), PAIR);
            case "running-sum" -> byKey(source(Kind.KEYED)).reduce(ADD);
            case "tumbling-count" -> byKey(source(Kind.TIMED).map(record -> Tuple2.of(record.f0, 1L), PAIR))
                    .window(TumblingEventTimeWindows.of(ofSeconds(10)))
                    .reduce(ADD);
            case "hopping-sum" -> byKey(source(Kind.TIMED))
                    .window(SlidingEventTimeWindows.of(ofSeconds(60), ofSeconds(1)))
                    .reduce(ADD);
            case "large-state", "large-state-zipf" -> byKey(source(Kind.KEYED)).map(new LargeState());
            default -> throw new IllegalArgumentException("unknown workload " + name);
        };
    }

    @SuppressWarnings("deprecation")
    private DataStream<Tuple2<Long, Long>> source(Kind kind) {
        return environment.addSource(new Generator(records, keys, kind), PAIR);
    }

    private static KeyedStream<Tuple2<Long, Long>, Long> byKey(DataStream<Tuple2<Long, Long>> stream) {
        return stream.keyBy(record -> record.f0, Types.LONG);
    }
}
