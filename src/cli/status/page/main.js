// Asks for the status every second, and says so when there is no answer.

const graph = new Graph();
let samples = new Samples();
let token = "";
let last = null; // The last status, and when it came.
let tables = null;
let nextAsk = 0;

function ask(path, seconds) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  return fetch(path, { headers, signal: AbortSignal.timeout(seconds * 1000) });
}

function notice(tone, text) {
  const made = element("p", "notice", text[0].toUpperCase() + text.slice(1));
  made.dataset.tone = tone;
  return made;
}

function showPhase(tone, word, notices) {
  const name = last?.status.name ?? "keyline";
  byId("phase").dataset.tone = tone;
  fill(byId("phase"), word);
  fill(byId("name"), name);
  fill(byId("notices"), ...notices);
  document.title = tone === "good" ? name : `${name}: ${word}`;
}

function showFigures(status) {
  byId("job").hidden = status.steps.length === 0;
  showTiles(status, samples);
  graph.show(status, samples);
  showPartitions(status);
}

function show(status) {
  last = { status, at: new Date() };
  const isRunning = status.phase === "running";
  if (status.phase === "restarting") samples = new Samples();
  samples.add(status);
  document.body.classList.remove("gone");
  const waits = status.waits.filter((wait) => !wait.is_fault).map((wait) => `waiting for ${wait.what}: ${wait.why}`);
  showPhase(status.healthy ? "good" : isRunning ? "fail" : "warn", isRunning && !status.healthy ? "held up" : status.phase, [
    ...status.troubles.map((text) => notice(isRunning ? "fail" : "warn", text)),
    ...[...waits, ...status.warnings].map((text) => notice("warn", text)),
  ]);
  const restarts = status.restarts > 0 ? `, after ${plural(status.restarts, "restart")}` : "";
  fill(byId("about"), isRunning ? `for ${period(status.uptime_seconds)} on ${plural(status.shards, "shard")}${restarts}` : "");
  showFigures(status);
}

function showGone() {
  samples = new Samples();
  tables = null;
  document.body.classList.add("gone");
  fill(byId("about"));
  const since = last ? ` The figures below are from ${last.at.toLocaleString()}.` : "";
  showPhase("fail", "no answer", [notice("fail", `the job has ended, or cannot be reached.${since}`)]);
  if (last) showFigures(last.status);
}

function showLogin() {
  byId("job").hidden = true;
  showPhase("warn", "locked", token ? [notice("fail", "that is not the job's token.")] : []);
  byId("token").focus();
}

function showKeyType() {
  const { key } = tables[byId("table").selectedIndex];
  byId("key").placeholder = key === "null" ? "it has one row, and no key" : key;
  fill(byId("row"));
}

async function listTables() {
  tables = await (await ask("tables", 3)).json();
  byId("lookup").hidden = tables.length === 0;
  byId("table").replaceChildren(...tables.map(({ name }) => new Option(name, name)));
  if (tables.length > 0) showKeyType();
}

async function refresh() {
  clearTimeout(nextAsk);
  let status = null;
  try {
    const response = await ask("status", 3);
    byId("login").hidden = response.status !== 401;
    if (response.status === 401) return showLogin();
    if (response.ok && !tables) await listTables();
    if (response.ok) status = await response.json();
  } catch {
    // Whatever went wrong, there is no status.
  }
  // A rate needs two samples, so the second comes sooner.
  nextAsk = setTimeout(refresh, status && samples.all.length === 0 && status.healthy ? 400 : 1000);
  status ? show(status) : showGone();
}

async function lookUp() {
  const path = [byId("table").value, byId("key").value].map(encodeURIComponent).join("/");
  let [isFound, text] = [false, "The job does not answer."];
  try {
    const response = await ask(`tables/${path}`, 10);
    // A row is shown as it came, since parsing would round long numbers.
    [isFound, text] = [response.ok, response.ok ? await response.text() : (await response.json()).error];
  } finally {
    fill(byId("row"), element("span", isFound ? "" : "warn", text));
  }
}

function onSubmit(id, act) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}

onSubmit("lookup", lookUp);
onSubmit("login", () => {
  token = byId("token").value.replace(/[^!-~]/g, "");
  refresh();
});
byId("table").addEventListener("change", () => tables && showKeyType());
new ResizeObserver(() => graph.drawLines()).observe(byId("graph"));
refresh();
