package keyline.bench;

import java.util.Arrays;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Workload E, as workloads/pace.hpp defines it. Arguments: paced-sum RECORDS KEYS --rate N. One thread makes the records
 * and another sums them, and each is passed on at once. The clock is static because the cluster is in this process.
 */
public final class Paced {
    private static volatile long start;
    private static double gap;
    private static float[] latencies;

    private Paced() {}

    public static void main(String[] args) throws Exception {
        if (args.length != 5 || !args[3].equals("--rate")) {
            throw new IllegalArgumentException("expected paced-sum RECORDS KEYS --rate N");
        }
        latencies = new float[Integer.parseInt(args[1])];
        gap = 1e9 / Long.parseLong(args[4]);
        var environment = StreamExecutionEnvironment.getExecutionEnvironment(Cluster.tuned(1));
        environment.setBufferTimeout(0);
        environment
                .fromSequence(0, 0)
                .transform("generate", Types.VALUE(Row.class), new Source(Records.uniform(Long.parseLong(args[2]))))
                .keyBy(record -> record.key, Types.LONG)
                .reduce((sum, record) -> sum.withValue((sum.value >>> 32 << 32) + record.value))
                .map(Paced::arrive)
                .sinkTo(new ChecksumSink());
        environment.execute(args[0]);

        float[] sorted = Arrays.copyOfRange(latencies, latencies.length / 3, latencies.length);
        Arrays.sort(sorted);
        long count = sorted.length;
        String percentiles = ", \"p50\": %s, \"p99\": %s, \"p999\": %s}".formatted(
                sorted[(int) (count / 2)], sorted[(int) (count * 99 / 100)], sorted[(int) (count * 999 / 1000)]);
        System.out.println(ChecksumSink.report().replace("}", percentiles));
    }

    private static long due(int index) {
        return start + (long) (index * gap);
    }

    private static Row arrive(Row sum) {
        int index = (int) sum.value;
        latencies[index] = (System.nanoTime() - due(index)) / 1000f;
        return new Row(sum.key, sum.value >>> 32);
    }

    private static final class Source extends AbstractStreamOperator<Row>
            implements OneInputStreamOperator<Long, Row>, BoundedOneInput {
        private final Records.Keys keys;

        Source(Records.Keys keys) {
            this.keys = keys;
        }

        @Override
        public void processElement(StreamRecord<Long> ignored) {}

        @Override
        public void endInput() {
            var row = new Row();
            var record = new StreamRecord<>(row);
            start = System.nanoTime();
            for (int index = 0; index < latencies.length; index++) {
                row.key = keys.of(index);
                row.value = row.key % 1000 + 1 << 32 | index;
                while (System.nanoTime() < due(index)) {
                    Thread.onSpinWait();
                }
                output.collect(record);
            }
        }
    }
}
