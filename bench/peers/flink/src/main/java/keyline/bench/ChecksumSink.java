package keyline.bench;

import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/**
 * Counts and checksums (key, result) pairs, and times the job from its first sink's opening to its last sink's end,
 * which leaves out the cluster's start-up. The totals are static because the cluster is in this process.
 */
final class ChecksumSink implements Sink<Row> {
    private static final AtomicLong START = new AtomicLong(Long.MAX_VALUE);
    private static final AtomicLong END = new AtomicLong(Long.MIN_VALUE);
    private static final AtomicLong OUTPUTS = new AtomicLong();
    private static final AtomicLong CHECKSUM = new AtomicLong();

    static String report() {
        return "{\"seconds\": %s, \"outputs\": %s, \"checksum\": %s}"
                .formatted((END.get() - START.get()) / 1e9, OUTPUTS, Long.toUnsignedString(CHECKSUM.get()));
    }

    @Override
    public SinkWriter<Row> createWriter(WriterInitContext context) {
        START.accumulateAndGet(System.nanoTime(), Math::min);
        return new Writer();
    }

    private static final class Writer implements SinkWriter<Row> {
        private long outputs;
        private long checksum;

        @Override
        public void write(Row output, Context context) {
            outputs++;
            checksum += output.key * 31 + output.value;
        }

        @Override
        public void flush(boolean endOfInput) {
            END.accumulateAndGet(System.nanoTime(), Math::max);
        }

        @Override
        public void close() {
            OUTPUTS.addAndGet(outputs);
            CHECKSUM.addAndGet(checksum);
        }
    }
}
