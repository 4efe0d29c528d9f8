package keyline.bench;

import java.util.Map;
import org.apache.flink.configuration.Configuration;

/** The settings of the in-process cluster that every job runs on. */
final class Cluster {
    private Cluster() {}

    static Configuration tuned(int parallelism) {
        return Configuration.fromMap(Map.of(
                "parallelism.default", String.valueOf(parallelism),
                "pipeline.object-reuse", "true",
                "pipeline.generic-types", "false",
                "taskmanager.memory.managed.size", "1g",
                "jobmanager.bind-host", "127.0.0.1",
                "jobmanager.rpc.address", "127.0.0.1",
                "taskmanager.bind-host", "127.0.0.1",
                "taskmanager.host", "127.0.0.1",
                "rest.bind-address", "127.0.0.1",
                "rest.address", "127.0.0.1"));
    }
}
