import java.lang.management.ManagementFactory;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;

/**
 * Counts records by key from topic to topic, exactly once, with one output for each input. It ends after RECORDS, and
 * prints the time and the CPU time since the first.
 *
 * <p>Arguments: BROKER INPUT OUTPUT RECORDS COMMIT_MS LINGER_MS STATE_FOLDER
 */
public final class KeyedCount {
    private record Clocks(long wall, long cpu) {
        static Clocks now() {
            var system = ManagementFactory.getPlatformMXBean(com.sun.management.OperatingSystemMXBean.class);
            return new Clocks(System.nanoTime(), system.getProcessCpuTime());
        }
    }

    private static volatile Clocks start;

    private static Properties settings(String[] arguments) {
        Properties settings = new Properties();
        settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, arguments[0]);
        settings.put(StreamsConfig.APPLICATION_ID_CONFIG, arguments[2]);
        settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, arguments[4]);
        settings.put(StreamsConfig.STATE_DIR_CONFIG, arguments[6]);
        settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
        settings.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, Runtime.getRuntime().availableProcessors());
        settings.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 0);
        settings.put(StreamsConfig.DSL_STORE_SUPPLIERS_CLASS_CONFIG,
                BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers.class);
        settings.put(StreamsConfig.producerPrefix("linger.ms"), arguments[5]);
        settings.put(StreamsConfig.producerPrefix("batch.size"), 512 << 10);
        settings.put(StreamsConfig.consumerPrefix("max.poll.records"), 10_000);
        return settings;
    }

    public static void main(String[] arguments) throws InterruptedException {
        long records = Long.parseLong(arguments[3]);
        AtomicLong seen = new AtomicLong();
        CountDownLatch done = new CountDownLatch(1);
        StreamsBuilder builder = new StreamsBuilder();
        builder.stream(arguments[1], Consumed.with(Serdes.String(), Serdes.ByteArray()))
                .groupByKey()
                .count()
                .toStream()
                .peek((key, count) -> {
                    long number = seen.incrementAndGet();
                    if (number == 1) start = Clocks.now();
                    if (number == records) done.countDown();
                })
                .to(arguments[2], Produced.with(Serdes.String(), Serdes.Long()));

        try (KafkaStreams streams = new KafkaStreams(builder.build(), settings(arguments))) {
            streams.start();
            done.await();
        }
        Clocks end = Clocks.now();
        System.out.println("{\"seconds\": " + (end.wall() - start.wall()) / 1e9
                + ", \"cpu_seconds\": " + (end.cpu() - start.cpu()) / 1e9 + "}");
    }
}
