// The menus of models and stringencies, and the chosen model's card.

import { recalled, remember } from "./address.js";
import { api } from "./client.js";
import { byId, element, number, table } from "./drawing.js";

const MEASURED_ON = {
  real: "held-out real genome",
  simulated: "simulated DNA",
  methylome: "the held-out part of its own methylome",
};

const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;
const shareCalled = (stringency) => stringency.share_called ?? stringency.false_positive_rate;
const sitesFound = ({ counts, recall }) =>
  counts ? `${number(counts.found)} of ${number(counts.sites)} (${percent(recall)})` : percent(recall);

function enrichment({ counts, enrichment: ratio, enrichment_interval: interval }) {
  if (!interval) return counts ? "too few to say" : "";
  return `${ratio.toFixed(1)} [${interval.map((end) => end.toFixed(1)).join(", ")}]`;
}

let models = [];

export const chosenModel = () => models.find(({ species }) => species === byId("model").value);

// A bare species means 4mC, or its only mark.
function listedName(name) {
  const plain = name?.replace(/:4mC$/, "");
  if (models.some(({ species }) => species === plain)) return plain;
  const marks = models.filter(({ species }) => species.startsWith(`${name}:`));
  return marks.length === 1 ? marks[0].species : name;
}

// Says so wherever it cannot keep what the user had chosen.
export async function loadModels() {
  const listed = await api("models");
  if (JSON.stringify(listed) === JSON.stringify(models)) return;
  const before = chosenModel();
  const stringency = byId("stringency").value || recalled().stringency;
  models = listed;
  const wanted = before?.species ?? listedName(recalled().model);
  const label = ({ species, error }) => (error ? `${species} (unavailable)` : species);
  const options = models.map((each) => element("option", { value: each.species }, label(each)));
  // Another species' model gives calls that look as good and mean nothing, so none is chosen for the user.
  byId("model").replaceChildren(element("option", { value: "", disabled: "" }, "Choose a species"), ...options);
  const now = models.find(({ species }) => species === wanted);
  byId("model").value = now?.species ?? "";
  if (!now) {
    if (wanted) notify(`There is no model for ${wanted}.`);
  } else if (before?.card && now.card && before.version !== now.version) {
    notify(`The model for ${wanted} has changed from ${before.version} to ${now.version}. The card shows the new one.`);
  }
  showModel(stringency);
}

export function chooseModel() {
  byId("notice").textContent = "";
  remember({ model: byId("model").value });
  showModel(recalled().stringency);
}

const notify = (sentence) => byId("notice").append(`${sentence} `);

function showModel(wanted) {
  const model = chosenModel();
  if (!model) {
    byId("stringency").replaceChildren();
    return byId("card").replaceChildren(element("p", {}, "Choose a species to see its model."));
  }
  const { card } = model;
  byId("mark").textContent = card?.mark ?? "methylation";
  const describe = ([name, each]) =>
    element("option", { value: name }, `${name}: calls ${percent(shareCalled(each))} of ${model.base}s`);
  byId("stringency").replaceChildren(...Object.entries(card?.stringencies ?? {}).map(describe));
  if (!card) return byId("card").replaceChildren(element("p", { class: "fault" }, model.error));
  const isOffered = Object.hasOwn(card.stringencies, wanted);
  byId("stringency").value = isOffered ? wanted : card.default_stringency;
  if (wanted && !isOffered) notify(`This model has no stringency ${wanted}, so ${card.default_stringency} is chosen.`);
  showCard(model);
}

function showCard({ source, version, base, card }) {
  const measuredOn = MEASURED_ON[card.background] ?? "its negatives";
  const withInterval = (figures, name) =>
    `${figures[name].toFixed(3)} [${figures.intervals[name].map((end) => end.toFixed(3)).join(", ")}]`;
  byId("card").replaceChildren(
    element("p", {}, `This is ${source} (${version}), a ${card.arch} model of ${card.mark}. Data: ${card.credit}`),
    table(
      ["Held out", "AUC [95% interval]", "Average precision", "MCC", "MCC's cut-off", "Windows", "Split"],
      Object.entries(card.metrics).map(([part, figures]) => [
        part,
        ...["auc", "ap", "mcc"].map((name) => withInterval(figures, name)),
        figures.threshold.toFixed(3),
        number(figures.windows),
        figures.split,
      ]),
    ),
    table(
      ["Stringency", "Cut-off", `Share of ${base}s called, in ${measuredOn}`, "Known sites found", "Enrichment [95% interval]"],
      Object.entries(card.stringencies).map(([name, each]) => [
        name, each.score.toFixed(3), percent(shareCalled(each)), sitesFound(each), enrichment(each),
      ]),
    ),
    ...[...card.notes, card.caveat].map((sentences) => element("p", {}, sentences)),
  );
}
