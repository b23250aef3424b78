// The query log as a dashboard.

import { request } from "./api.js";
import { card, counted, h, load, loaded, percent, select, table, trackLink } from "./dom.js";

const PERIODS = { 7: "The last week", 30: "The last month", 365: "The last year", all: "Always" };
const OUTCOMES = ["matched", "no_match", "failed"], MOST_BARS = 92, DAY_MS = 86_400_000;

export function logView() {
  const period = select(PERIODS, { ariaLabel: "Period", onchange: show }), body = h("div");
  period.value = "30";

  function show() {
    const days = period.value === "all" ? "" : `days=${period.value}`;
    load(body, "Counting…", async () => {
      const summary = await request(`log/summary?${days}`);
      return summary.queries ? dashboard(summary, days, Number(period.value) || 7) : h("p.card.empty", {}, "Nobody has searched in this period.");
    });
  }

  show();
  return h("div", {}, h("div.row.apart", {}, h("h1", {}, "Log"), period), body);
}

function dashboard(summary, days, fewestDays) {
  const tile = (value, text) => h("div.card", {}, h("strong", {}, value), h("span.soft", {}, text));
  const judged = Object.values(summary.feedback).reduce((a, b) => a + b), ms = (value) => Math.round(value).toLocaleString();
  const none = (text) => h("p.soft", {}, text), total = summary.milliseconds.total;
  return [
    h("div.tiles", {}, tile(summary.queries.toLocaleString(), "searches"), tile(percent(summary.no_match_rate), "without a confident match"),
      tile(percent(summary.accuracy), `right at once, by ${counted(judged, "vote")}`), tile(total ? `${ms(total.p50)} ms` : "–", "for a usual search")),
    card("Searches over time", chart(summary.days, fewestDays)),
    card("Asked for, and not here", loaded("Grouping…", async () => {
      const { groups } = await request(`log/unanswered?${days}`);
      return groups.length ? table(["The tune, roughly", "Last asked.wide", "Times.number"], groups.slice(0, 20).map((group) =>
        [group.notes.split(" ").slice(0, 24).join(" "), new Date(group.latest).toLocaleDateString(), group.count]))
        : none("No tune has gone unanswered twice.");
    })),
    h("div.grid", {},
      card("Most found", summary.most_found.length ? table(["Track", "Times.number"], summary.most_found.map((track) =>
        [track.title ? trackLink(track) : "A track that was removed", track.count])) : none("Nothing has been found yet.")),
      card("Milliseconds by stage", table(["Stage", "Median.number", "90%.number", "99%.number"],
        Object.entries(summary.milliseconds).map(([stage, times]) => [stage, Object.values(times).map(ms)].flat())))),
    card("Latest", loaded("Loading…", async () => table(["When.wide", "Query", "Answer"], (await request(`log?${days}`)).queries.map((query) =>
      [new Date(query.time).toLocaleString(), query.query.slice(0, 60), query.matched ? trackLink(query.results[0]) : query.error ?? "No match"])))),
  ];
}

function chart(days, fewestDays) {
  const today = Math.floor(Date.now() / DAY_MS), age = (day) => Math.max(0, today - Date.parse(day.day) / DAY_MS);
  const span = Math.max(fewestDays, age(days[0]) + 1), each = Math.ceil(span / MOST_BARS);
  const date = (daysAgo) => new Date((today - daysAgo) * DAY_MS).toLocaleDateString(undefined, { timeZone: "UTC" });
  const bars = Array.from({ length: Math.ceil(span / each) }, () => OUTCOMES.map(() => 0));
  for (const day of days) OUTCOMES.forEach((name, i) => (bars[Math.floor(age(day) / each)][i] += day[name]));
  const sum = (counts) => counts.reduce((a, b) => a + b), most = Math.max(...bars.map(sum));
  return [
    h("div.days", { role: "img", ariaLabel: `Searches over time, at most ${most} in ${counted(each, "day")}` }, bars.map((counts, i) =>
      h("div", { title: `${date(i * each)}: ${sum(counts)}`, style: { height: `${(100 * sum(counts)) / most}%` } },
        counts.map((count, k) => h(`div.${OUTCOMES[k]}`, { style: { flex: count } })))).reverse()),
    h("div.row.apart.soft", {}, date(span - 1), h("span", {}, "today")),
    h("div.legend.soft", {}, [[".key-track", "found"], [".key-query", "no match"], ["", "failed"]].map(([kind, text]) =>
      h("span", {}, h(`span${kind}`, {}, "█ "), text))),
  ];
}
