package keyline.bench;

import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Makes the records once its input, which it ignores, has ended. An operator spares Flink a source's cost per record.
 * Instances take blocks of indexes in turn, so that they advance through event time together.
 */
final class Generator extends AbstractStreamOperator<Row>
        implements OneInputStreamOperator<Long, Row>, BoundedOneInput {
    enum Kind { INDEXED, TIMED, KEYED }

    private static final long BLOCK = 8192;

    private final long records;
    private final Records.Keys keys;
    private final Kind kind;

    Generator(long records, Records.Keys keys, Kind kind) {
        this.records = records;
        this.keys = keys;
        this.kind = kind;
    }

    @Override
    public void processElement(StreamRecord<Long> ignored) {}

    @Override
    public void processWatermark(Watermark ignored) {}

    @Override
    public void endInput() {
        var task = getRuntimeContext().getTaskInfo();
        long stride = task.getNumberOfParallelSubtasks() * BLOCK;
        for (long first = task.getIndexOfThisSubtask() * BLOCK; first < records; first += stride) {
            emit(first, Math.min(records, first + BLOCK));
        }
        output.emitWatermark(Watermark.MAX_WATERMARK);
    }

    private void emit(long first, long end) {
        var row = new Row();
        var record = new StreamRecord<>(row);
        for (long index = first; index < end; index++) {
            row.key = keys.of(index);
            row.value = kind == Kind.KEYED ? row.key % 1000 + 1 : index % 1000;
            if (kind == Kind.TIMED) {
                record.setTimestamp(Records.eventMilliseconds(index));
            }
            output.collect(record);
        }
        if (kind == Kind.TIMED) {
            output.emitWatermark(new Watermark(Records.eventMilliseconds(end) - 1));
        }
    }
}
