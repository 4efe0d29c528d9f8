"use strict";

// Elements and figures. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

const small = (text) => element("small", "", text);
const nothing = () => element("span", "none", "–");

/** Leaves an element alone if it shows this already, so that text in it stays selected. */
function fill(target, ...children) {
  const fresh = target.cloneNode(false);
  fresh.append(...children);
  if (!fresh.isEqualNode(target)) target.replaceChildren(...fresh.childNodes);
}

function scaled(value, step, units, digits = 3) {
  let unit = 0;
  for (; Number(value.toPrecision(digits)) >= 1000 && unit < units.length - 1; unit++) value /= step;
  return Number(value.toPrecision(digits)) + units[unit];
}

const count = (value) => scaled(value, 1000, ["", "k", "M", "G", "T"]);
const rate = (value) => count(value < 10 ? Math.round(value * 10) / 10 : Math.round(value));
const bytes = (value) => scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
const instant = (seconds) => scaled(seconds * 1e6, 1000, [" µs", " ms", " s"], 2);
const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const moment = (time) => time.replace("T", " ").replace(/(\.\d+)?Z$/, " UTC");

function period(seconds) {
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
  const first = units.findIndex(([length]) => seconds >= length);
  if (first < 0) return "under 1 s";
  return units.slice(first, first + 2).map(([length, name]) => {
    const whole = Math.floor(seconds / length);
    seconds -= whole * length;
    return `${whole} ${name}`;
  }).join(" ");
}

const TREND_SECONDS = 60;
const RATE_SECONDS = 5;

/** The statuses of one run over the last minute. */
class Samples {
  all = [];

  add(status) {
    const last = this.all.at(-1);
    if (last && (status.uptime_seconds < last.uptime_seconds || status.steps.length !== last.steps.length)) this.all = [];
    if (status.uptime_seconds === this.all.at(-1)?.uptime_seconds) return;
    this.all.push(status);
    while (status.uptime_seconds - this.all[0].uptime_seconds > TREND_SECONDS && this.all.length > 2) this.all.shift();
  }

  static rateBetween(from, to, read) {
    return (read(to) - read(from)) / (to.uptime_seconds - from.uptime_seconds);
  }

  /** Undefined until there are two. */
  rate(read) {
    if (this.all.length < 2) return undefined;
    const last = this.all.at(-1);
    const from = this.all.findLast((one) => last.uptime_seconds - one.uptime_seconds >= RATE_SECONDS) ?? this.all[0];
    return Samples.rateBetween(from, last, read);
  }

  /** Draws the rate from zero up, with the present at the right. */
  draw(svg, read) {
    const rates = this.all.slice(1).map((to, index) => [
      Math.max(0, TREND_SECONDS - this.all.at(-1).uptime_seconds + to.uptime_seconds),
      Samples.rateBetween(this.all[index], to, read),
    ]);
    svg.setAttribute("viewBox", `0 0 ${TREND_SECONDS} 1`);
    svg.setAttribute("preserveAspectRatio", "none");
    if (rates.length === 0) return svg.replaceChildren();
    const top = Math.max(...rates.map(([, value]) => value)) || 1;
    const points = rates.map(([x, value]) => `${x},${1 - value / top}`).join(" ");
    svg.replaceChildren(
      shape("polygon", { points: `${rates[0][0]},1 ${points} ${TREND_SECONDS},1` }),
      shape("polyline", { points }),
    );
  }
}
