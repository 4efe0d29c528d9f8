// The job as a table with a row for each step, and its edges as lines that run down lanes beside the rows.

const LANE_WIDTH = 24;
const LANE_COLOURS = 4;
const LANE_MARGIN = 24;

/** The steps' indexes, each just after what it needs, so that lines stay short. */
function rowOrder(steps) {
  const order = new Set();
  const visit = (index) => {
    if (order.has(index)) return;
    steps[index].inputs.forEach(visit);
    order.add(index);
    steps.forEach((step, reader) => {
      if (step.type === "sink" && step.inputs.every((input) => order.has(input))) order.add(reader);
    });
  };
  steps.forEach((step, index) => step.type === "sink" && visit(index));
  steps.forEach((_, index) => visit(index));
  return [...order];
}

/** A step keeps its lane down to its last reader, which may then take it over. */
function assignLanes(steps, order) {
  const lastReader = new Map();
  for (const index of order) steps[index].inputs.forEach((input) => lastReader.set(input, index));
  const holders = [];
  const lanes = [];
  for (const index of order) {
    const ending = steps[index].inputs.filter((input) => lastReader.get(input) === index).map((input) => lanes[input]);
    ending.forEach((lane) => (holders[lane] = null));
    const free = holders.includes(null) ? holders.indexOf(null) : holders.length;
    lanes[index] = ending.length > 0 ? Math.min(...ending) : free;
    holders[lanes[index]] = lastReader.has(index) ? index : null;
  }
  return lanes;
}

function flowCell(samples, read, total) {
  const now = samples.rate(read);
  return [now === undefined ? nothing() : `${rate(now)}/s`, small(count(total))];
}

function stateCell({ state, type }) {
  if (!state) return [];
  return type === "order" ? [bytes(state.bytes)] : [plural(state.keys, "key"), small(bytes(state.bytes))];
}

function rejectsCell({ bad, late }) {
  const lines = [bad > 0 && `${count(bad)} bad`, late > 0 && `${count(late)} late`].filter(Boolean);
  return lines.length > 0 ? lines.map((line) => element("div", "warn", line)) : [nothing()];
}

function lagCell(source) {
  if (!source) return [];
  if (source.has_ended) return [small("ended")];
  const clients = source.connections === null ? [] : [small(plural(source.connections, "client"))];
  if (source.lag_records !== null) return [plural(source.lag_records, "record"), ...clients];
  if (source.lag_bytes !== null) return [bytes(source.lag_bytes), ...clients];
  return clients.length > 0 ? clients : [nothing()];
}

function watermarkCell({ watermark, type }) {
  if (!watermark) return [];
  if (watermark.waiting_for === null) return [small("input has ended")];
  const time = watermark.awaits_end ? [] : [watermark.time === null ? "no time yet" : moment(watermark.time)];
  if (type === "source" && watermark.partition === null) return time;
  return [...time, small(`waits for ${watermark.waiting_for}`)];
}

class Graph {
  outline = "";

  show(status, samples) {
    const outline = JSON.stringify(status.steps.map((step) => [step.name, step.type, step.inputs]));
    if (outline !== this.outline) this.build(status.steps);
    this.outline = outline;
    this.steps = status.steps;
    this.flows = status.steps.map((_, index) => samples.rate((one) => one.steps[index].records_out) > 0);
    status.steps.forEach((step, index) => {
      const [, given, emitted, trend, state, rejects, lag, watermark] = this.rows[index].cells;
      const readOut = (one) => one.steps[index].records_out;
      fill(given, ...flowCell(samples, (one) => one.steps[index].records_in, step.records_in));
      fill(emitted, ...flowCell(samples, readOut, step.records_out));
      samples.draw(trend.firstChild, readOut);
      fill(state, ...stateCell(step));
      fill(rejects, ...rejectsCell(step));
      fill(lag, ...lagCell(step.type === "source" && status.sources.find((source) => source.name === step.name)));
      fill(watermark, ...watermarkCell(step));
    });
    this.drawLines();
  }

  build(steps) {
    const order = rowOrder(steps);
    this.lanes = assignLanes(steps, order);
    this.rows = steps.map((step) => {
      const inputs = step.inputs.map((input) => steps[input].name).join(", ");
      const name = element("td", "", step.name, small(step.type));
      if (inputs) name.title = `reads ${inputs}`;
      const number = () => element("td", "number");
      const trend = element("td", "", shape("svg", { class: "trend" }));
      return element("tr", "", name, number(), number(), trend, number(), number(), number(), element("td"));
    });
    byId("steps").replaceChildren(...order.map((index) => this.rows[index]));
    byId("graph").style.setProperty("--gutter", `${2 * LANE_MARGIN + Math.max(0, ...this.lanes) * LANE_WIDTH}px`);
  }

  /** Neighbouring lanes differ in colour, so that a line which crosses one is not taken to join it. */
  toneOf(index) {
    return this.flows[index] ? `lane-${this.lanes[index] % LANE_COLOURS}` : "";
  }

  drawLines() {
    if (!this.steps) return;
    const places = this.rows.map((row, index) => ({
      x: LANE_MARGIN + this.lanes[index] * LANE_WIDTH,
      y: row.offsetTop + row.offsetHeight / 2,
    }));
    const lines = this.steps.flatMap((step, index) => step.inputs.map((input) => {
      const [from, to] = [places[input], places[index]];
      const bend = Math.min(20, Math.abs(to.x - from.x));
      const side = Math.sign(to.x - from.x);
      const d = `M${from.x},${from.y}V${to.y - bend}q0,${bend} ${side * bend},${bend}H${to.x}`;
      return shape("path", { d, class: this.toneOf(input) });
    }));
    const stops = this.steps.map((step, index) => {
      const isEnd = step.type === "source" || step.type === "sink";
      const { x, y } = places[index];
      const kinds = ["stop", this.toneOf(index), (isEnd || step.state) && "solid"].filter(Boolean);
      return shape("rect", { x: x - 6, y: y - 6, width: 12, height: 12, rx: isEnd ? 2 : 6, class: kinds.join(" ") });
    });
    byId("lines").replaceChildren(...lines, ...stops);
  }
}
