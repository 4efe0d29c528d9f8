package keyline.bench;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple2;

/** Workload D's update of eight words per key. */
final class LargeState extends RichMapFunction<Tuple2<Long, Long>, Tuple2<Long, Long>> {
    private transient ValueState<long[]> state;

    @Override
    public void open(OpenContext context) {
        state = getRuntimeContext().getState(new ValueStateDescriptor<>("words", long[].class));
    }

    @Override
    public Tuple2<Long, Long> map(Tuple2<Long, Long> record) throws Exception {
        long[] words = state.value();
        if (words == null) {
            words = new long[8];
        }
        words[0]++;
        words[1 + (int) (words[0] % 7)] += record.f1;
        state.update(words);
        long sum = 0;
        for (long word : words) {
            sum += word;
        }
        return Tuple2.of(record.f0, sum);
    }
}
