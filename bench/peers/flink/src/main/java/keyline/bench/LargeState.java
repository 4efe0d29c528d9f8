package keyline.bench;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;

/** Workload D's update of eight words per key. */
final class LargeState extends RichMapFunction<Row, Row> {
    private transient ValueState<long[]> state;

    @Override
    public void open(OpenContext context) {
        state = getRuntimeContext().getState(new ValueStateDescriptor<>("words", long[].class));
    }

    @Override
    public Row map(Row record) throws Exception {
        long[] words = state.value();
        if (words == null) {
            words = new long[8];
        }
        words[0]++;
        words[1 + (int) (words[0] % 7)] += record.value;
        state.update(words);
        long sum = 0;
        for (long word : words) {
            sum += word;
        }
        return record.withValue(sum);
    }
}
