// The episode viewer. Everything from a run goes into the page as text, never as markup.
"use strict";

const find = (id) => document.getElementById(id);
const buttons = [...document.querySelectorAll("[data-episode]")];
let episode;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function open(button) {
  const view = JSON.parse(find(button.dataset.episode).textContent);
  episode = view.episode;
  for (const other of buttons) other.setAttribute("aria-current", other === button);
  const metrics = Object.entries(episode.metrics).map(([name, n]) => `, ${name} ${+n.toFixed(3)}`);
  find("title").textContent = view.text;
  find("outcome").textContent =
    `${episode.id}: ${episode.ending}, reward ${+episode.reward.toFixed(3)}${metrics.join("")}`;
  find("opening").textContent = episode.opening;
  find("task").textContent = JSON.stringify(episode.task, null, 2);
  find("position").max = Math.max(0, episode.decisions.length - 1);
  show(0);
}

// As softmax(logit / temperature) or, with no selector, a program at random.
function chances(candidates) {
  const temperature = +document.querySelector(".viewer").dataset.temperature;
  const best = Math.max(...candidates.map((candidate) => candidate.logit));
  const weights = candidates.map(({ logit, programs }) =>
    logit === null ? programs.length : Math.exp((logit - best) / temperature),
  );
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => weight / total);
}

function candidateRows({ candidates, faults, choice, thought }) {
  if (candidates[0]?.programs.length === 0) {
    // A model that acts by itself wrote this.
    return [element("pre", "", [thought, ...candidates[0].plan].filter(Boolean).join("\n"))];
  }
  const shares = chances(candidates);
  const rows = candidates.map(({ plan, programs, logit }, index) => {
    const facts = [`${Math.round(100 * shares[index])}%`, `from ${programs.join(", ")}`];
    if (logit !== null) facts.splice(1, 0, `logit ${logit.toFixed(2)}`);
    if (index === choice) facts.unshift("chosen");
    const className = index === choice ? "candidate chosen" : "candidate";
    const note = element("div", "note", facts.join(" · "));
    return element("div", className, element("code", "", plan.join("; ")), note);
  });
  for (const { program, line, message } of faults) {
    rows.push(element("div", "candidate bad", `${program}${line ? `, line ${line}` : ""}: ${message}`));
  }
  return rows.length ? rows : ["No program proposed a plan."];
}

function stepRow({ action, text, reward, rejected }) {
  const result = rejected ? `Rejected: ${rejected}` : text;
  const earned = reward ? ` (reward ${+reward.toFixed(3)})` : "";
  const note = element("div", "note", result + earned);
  return element("div", rejected ? "step bad" : "step", element("code", "", action), note);
}

// A state is a list of [key, value], with the value left out where it has not changed.
function stateRows(decisions, index) {
  const values = new Map();
  for (const { state } of decisions.slice(0, index + 1)) {
    for (const pair of state) if (pair.length > 1) values.set(...pair);
  }
  return (decisions[index]?.state ?? []).map(([key, ...changed]) => {
    const text = JSON.stringify(values.get(key), null, 1).replace(/\n */g, " ");
    const className = index && changed.length ? "changed" : "";
    return element("tr", className, element("th", "", key), element("td", "", text));
  });
}

function show(wanted) {
  const { decisions, error } = episode;
  const index = Math.max(0, Math.min(wanted, decisions.length - 1));
  const decision = decisions[index] ?? { candidates: [], faults: [], steps: [] };
  find("position").value = index;
  find("counter").textContent = `decision ${Math.min(index + 1, decisions.length)} of ${decisions.length}`;
  find("candidates").replaceChildren(...(error ? [] : candidateRows(decision)));
  find("steps").replaceChildren(...(error ? [element("pre", "", error)] : decision.steps.map(stepRow)));
  find("state").replaceChildren(...stateRows(decisions, index));
}

if (buttons.length) {
  const position = find("position");
  for (const button of buttons) button.onclick = () => open(button);
  position.oninput = () => show(+position.value);
  find("previous").onclick = () => show(+position.value - 1);
  find("next").onclick = () => show(+position.value + 1);
  open(buttons[0]);
}
