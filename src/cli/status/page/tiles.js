// The figures of the whole job, and its partitions.

function showTile(id, figure, unit, ...notes) {
  const tile = byId(id);
  fill(tile.querySelector("b"), ...(figure === undefined ? [nothing()] : [figure, small(unit)]));
  tile.querySelectorAll("p").forEach((note, index) => fill(note, notes[index]));
}

function showFlow(id, samples, read, note) {
  const now = samples.rate(read);
  showTile(id, now === undefined ? now : rate(now), "a second", note);
  samples.draw(byId(id).querySelector("svg"), read);
}

/** It takes the times within a bucket to be spread evenly. */
function quantile(counts, bounds, share) {
  let left = share * counts.reduce((sum, one) => sum + one);
  for (let bucket = 0; bucket < bounds.length; left -= counts[bucket++]) {
    const lower = bounds[bucket - 1] ?? 0;
    if (left <= counts[bucket]) return instant(lower + ((bounds[bucket] - lower) * left) / counts[bucket]);
  }
  return `over ${instant(bounds.at(-1))}`;
}

function showLatency({ latency }, samples) {
  const bounds = latency.bounds_seconds;
  const recent = latency.counts.map((all, bucket) => all - (samples.all[0]?.latency.counts[bucket] ?? all));
  const isRecent = recent.some(Boolean);
  const counts = isRecent ? recent : latency.counts;
  const bars = byId("latency").querySelector(".bars");
  const [least, most] = byId("latency").querySelectorAll(".axis span");
  if (!counts.some(Boolean)) {
    [bars, least, most].forEach((part) => fill(part));
    return showTile("latency", undefined, "", "no record has come through");
  }
  const span = isRecent ? "last minute" : "whole run";
  showTile("latency", quantile(counts, bounds, 0.5), "median", `p99 ${quantile(counts, bounds, 0.99)}, ${span}`);
  const first = Math.max(1, counts.findIndex(Boolean) - 1);
  const last = Math.min(bounds.length - 1, Math.max(first + 8, counts.findLastIndex(Boolean) + 1));
  bars.replaceChildren(...counts.slice(first, last + 1).map((one, index) => {
    const bar = element("i");
    bar.style.height = `${(100 * one) / Math.max(...counts)}%`;
    bar.title = `${instant(bounds[first + index - 1])} to ${instant(bounds[first + index])}: ${count(one)}`;
    return bar;
  }));
  fill(least, instant(bounds[first - 1]));
  fill(most, instant(bounds[last]));
}

function showTiles(status, samples) {
  const { memory, last_checkpoint: checkpoint } = status;
  const rejects = status.bad + status.late;
  showFlow("in", samples, (one) => one.records_in, `${count(status.records_in)} in all`);
  showFlow("out", samples, (one) => one.records_out, `${count(status.records_out)} in all, and ${plural(rejects, "reject")}`);
  showLatency(status, samples);
  showTile("memory", bytes(memory.resident_bytes), "", `of a budget of ${bytes(memory.budget_bytes)}`);
  byId("memory").querySelector("i").style.width = `${(100 * memory.resident_bytes) / memory.budget_bytes}%`;
  const onDisk = `${memory.disk_bytes > 0 ? `${bytes(memory.disk_bytes)} of` : "no"} state on disk`;
  if (!checkpoint) return showTile("checkpoint", undefined, "", "none in this run", onDisk);
  const age = checkpoint.age_seconds;
  showTile("checkpoint", age < 10 ? `${age.toFixed(1)} s` : period(age), "ago",
    `took ${instant(checkpoint.duration_seconds)}, ${count(status.checkpoints)} in all`, onDisk);
}

function showPartitions({ sources, steps }) {
  const sections = sources.filter((source) => source.partitions.length > 1).map((source) => {
    const watermark = steps.find((step) => step.name === source.name)?.watermark;
    const items = source.partitions.map((partition, number) => {
      const isAwaited = watermark?.partition === number;
      const time = partition.watermark ? moment(partition.watermark) : "no time yet";
      const role = isAwaited ? ", is waited for" : partition.holds_time ? "" : ", not waited for";
      return element("li", isAwaited ? "warn" : "", element("b", "", number), ` lags ${count(partition.lag_records)}${role}`,
        ...(watermark ? [small(time)] : []));
    });
    return element("section", "card", element("h2", "", `Partitions of ${source.name}`), element("ul", "", ...items));
  });
  fill(byId("partitions"), ...sections);
}
