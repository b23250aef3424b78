// The query log as a dashboard.

import { request } from "./api.js";
import { card, counted, h, load, loaded, percent, select, table, trackLink } from "./dom.js";

const PERIODS = { 7: "The last week", 30: "The last month", 365: "The last year", all: "Always" };
const OUTCOMES = ["matched", "no_match", "failed"];

export function logView() {
  const period = select(PERIODS, { ariaLabel: "Period", onchange: show }), body = h("div");
  period.value = "30";

  function show() {
    const days = period.value === "all" ? "" : `days=${period.value}`;
    load(body, "Counting…", async () => {
      const summary = await request(`log/summary?${days}`);
      return summary.queries ? dashboard(summary, days) : h("p.card.empty", {}, "Nobody has searched in this period.");
    });
  }

  show();
  return h("div", {}, h("div.row.apart", {}, h("h1", {}, "Log"), period), body);
}

function dashboard(summary, days) {
  const tile = (value, text) => h("div.card", {}, h("strong", {}, value), h("span.soft", {}, text));
  const judged = Object.values(summary.feedback).reduce((a, b) => a + b), ms = (value) => Math.round(value).toLocaleString();
  const none = (text) => h("p.soft", {}, text), total = summary.milliseconds.total;
  return [
    h("div.tiles", {}, tile(summary.queries.toLocaleString(), summary.queries === 1 ? "search" : "searches"), tile(percent(summary.no_match_rate), "without a confident match"),
      tile(percent(summary.accuracy), `right at once, by ${counted(judged, "vote")}`), tile(total ? `${ms(total.p50)} ms` : "–", "for a usual search")),
    card("Searches over time", chart(summary.periods)),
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

function chart(periods) {
  const date = ({ start }) => new Date(start).toLocaleDateString(undefined, { timeZone: "UTC" });
  const sum = (period) => OUTCOMES.reduce((total, name) => total + period[name], 0), most = Math.max(...periods.map(sum));
  return [
    h("div.days", { role: "img", ariaLabel: `Searches over time, at most ${most} in ${counted(periods[0].days, "day")}` }, periods.map((period) =>
      h("div", { title: `${date(period)}: ${sum(period)}`, style: { height: `${(100 * sum(period)) / most}%` } },
        OUTCOMES.map((name) => h(`div.${name}`, { style: { flex: period[name] } }))))),
    h("div.row.apart.soft", {}, date(periods[0]), h("span", {}, "today")),
    h("div.legend.soft", {}, [[".key-track", "found"], [".key-query", "no match"], ["", "failed"]].map(([kind, text]) =>
      h("span", {}, h(`span${kind}`, {}, "█ "), text))),
  ];
}
