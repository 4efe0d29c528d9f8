package keyline.bench;

import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.source.legacy.RichParallelSourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;

/**
 * Makes (key, value) records. Instances take blocks of indexes in turn, so that they advance through event time
 * together; Flink's own sequence source gives each one a distant range, which holds windows open.
 */
@SuppressWarnings("deprecation")
final class Generator extends RichParallelSourceFunction<Tuple2<Long, Long>> {
    enum Kind { INDEXED, TIMED, KEYED }

    private static final long BLOCK = 8192;

    private final long records;
    private final Records.Keys keys;
    private final Kind kind;
    private volatile boolean cancelled;

    Generator(long records, Records.Keys keys, Kind kind) {
        this.records = records;
        this.keys = keys;
        this.kind = kind;
    }

    @Override
    public void run(SourceContext<Tuple2<Long, Long>> out) {
        var task = getRuntimeContext().getTaskInfo();
        long stride = task.getNumberOfParallelSubtasks() * BLOCK;
        for (long first = task.getIndexOfThisSubtask() * BLOCK; first < records && !cancelled; first += stride) {
            synchronized (out.getCheckpointLock()) {
                emit(out, first, Math.min(records, first + BLOCK));
            }
        }
    }

    @Override
    public void cancel() {
        cancelled = true;
    }

    private void emit(SourceContext<Tuple2<Long, Long>> out, long first, long end) {
        for (long index = first; index < end; index++) {
            long key = keys.of(index);
            var record = Tuple2.of(key, kind == Kind.KEYED ? key % 1000 + 1 : index % 1000);
            if (kind == Kind.TIMED) {
                out.collectWithTimestamp(record, Records.eventMilliseconds(index));
            } else {
                out.collect(record);
            }
        }
        if (kind == Kind.TIMED) {
            out.emitWatermark(new Watermark(Records.eventMilliseconds(end) - 1));
        }
    }
}
