import { drawLogo, drawTrack, element, table } from "./drawing.js";

const PAGE_SIZE = 15;
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;

let models = [];
let scan;
let view;

async function api(path, query = {}, options = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, options);
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.message);
  return reply;
}

const showingErrors = (action) => async (event) => {
  byId("error").textContent = "";
  try {
    await action(event);
  } catch (error) {
    byId("error").textContent = error.message;
    byId("error").scrollIntoView({ block: "nearest" });
  }
};

function fillSelect(select, choices, fallback) {
  const chosen = choices.some(([value]) => value === select.value) ? select.value : fallback;
  select.replaceChildren(...choices.map(([value, text]) => element("option", { value }, text)));
  select.value = chosen;
}

async function loadModels() {
  models = await api("models");
  fillSelect(byId("model"), models.map(({ species }) => [species, species]), models[0].species);
  showModel();
}

function showModel() {
  const { source, card } = models.find(({ species }) => species === byId("model").value);
  const stringencies = Object.entries(card.stringencies);
  const shareCalled = (each) => each.share_called ?? each.false_positive_rate;
  const measuredOn = { real: "held-out real genome", simulated: "simulated DNA" }[card.background] ?? "its negatives";
  const describe = ([name, each]) => [name, `${name}: calls ${percent(shareCalled(each))} of cytosines`];
  fillSelect(byId("stringency"), stringencies.map(describe), card.default_stringency);
  const withInterval = (figures, name) =>
    `${figures[name].toFixed(3)} [${figures.intervals[name].map((end) => end.toFixed(3)).join(", ")}]`;
  byId("card").replaceChildren(
    element("p", {}, `This is ${source}, of the architecture ${card.arch}. Data: ${card.credit}`),
    table(
      ["Held out", "AUC [95% interval]", "Average precision", "MCC", "Windows", "Split"],
      Object.entries(card.metrics).map(([part, figures]) => [
        part, ...["auc", "ap", "mcc"].map((name) => withInterval(figures, name)), number(figures.windows), figures.split,
      ]),
    ),
    table(
      ["Stringency", "Cut-off", `Cytosines called, in ${measuredOn}`, "Known sites found", "Enrichment over chance"],
      stringencies.map(([name, each]) => [
        name, each.score.toFixed(3), percent(shareCalled(each)), percent(each.recall), each.enrichment?.toFixed(1) ?? "",
      ]),
    ),
    element("p", {}, card.caveat),
  );
}

async function findSites() {
  const body = byId("file").files[0] ?? byId("text").value;
  if (!(body.size ?? body.trim().length)) throw new Error("Paste a sequence, or choose a file that is not empty.");
  byId("status").textContent = "Scanning…";
  byId("submit").disabled = byId("results").hidden = byId("logo-figure").hidden = true;
  try {
    await loadModels();
    const query = { stringency: byId("stringency").value, circular: byId("circular").checked };
    scan = await api(`models/${byId("model").value}/scans`, query, { method: "POST", body });
  } finally {
    byId("status").textContent = "";
    byId("submit").disabled = false;
  }
  byId("summary").textContent =
    `${number(scan.called)} of ${number(scan.scored)} cytosines are called by the ${byId("model").value} model, in ` +
    `${number(scan.contigs)} sequence${scan.contigs === 1 ? "" : "s"}. ${scan.worth} ` +
    `${number(scan.skipped)} were skipped, being within 20 bases of an end or an ambiguous base.`;
  for (const format of ["bed", "tsv"]) byId(format).href = `api/scans/${scan.id}/sites.${format}`;
  byId("contig").replaceChildren(...scan.tracks.map(({ contig }) => element("option", {}, contig)));
  showTrack();
  await showPage({ sort: "score", descending: true, start: 0 });
  byId("results").hidden = false;
  byId("results-title").focus();
}

function showTrack() {
  const track = scan.tracks[byId("contig").selectedIndex];
  const tallest = drawTrack(byId("track"), track);
  byId("track-end").textContent = number(track.length);
  byId("track-caption").textContent =
    `Calls along the sequence: plus strand above, minus strand below. The tallest bar holds ${number(tallest)}.` +
    (scan.contigs > scan.tracks.length ? ` The ${scan.tracks.length} longest sequences can be drawn.` : "");
}

async function showPage(changes) {
  view = { ...view, ...changes };
  const sites = await api(`scans/${scan.id}/sites`, { ...view, size: PAGE_SIZE });
  byId("sites").tBodies[0].replaceChildren(...sites.map(siteRow));
  for (const button of document.querySelectorAll("[data-sort]")) {
    const order = view.descending ? "descending" : "ascending";
    button.parentElement.setAttribute("aria-sort", button.dataset.sort === view.sort ? order : "none");
  }
  const last = view.start + sites.length;
  byId("page").textContent = last ? `${number(view.start + 1)} to ${number(last)} of ${number(scan.called)}` : "No sites";
  byId("previous").disabled = view.start === 0;
  byId("next").disabled = last >= scan.called;
}

function siteRow(site) {
  const { sequence } = site;
  const window = element("span", { class: "window" }, sequence.slice(0, 20), element("mark", {}, "C"), sequence.slice(21));
  const cells = [site.contig, element("button", {}, number(site.position)), site.strand, site.score.toFixed(4), window];
  const row = element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  row.onclick = showingErrors(async () => {
    drawLogo(byId("logo"), await api(`scans/${scan.id}/mutagenesis`, { window: sequence }), sequence);
    byId("logo-caption").textContent =
      `${site.contig}:${number(site.position)} (${site.strand}). ` +
      "A letter above the line would raise the score at that position, and one below would lower it.";
    byId("logo-figure").hidden = false;
    byId("logo-figure").scrollIntoView({ block: "nearest" });
    for (const each of row.parentElement.rows) each.classList.toggle("chosen", each === row);
  });
  return row;
}

function simulatedFasta() {
  let state = 1;
  const base = () => "ACGT"[(state = (state * 48271) % 2147483647) >> 29];
  const lines = Array.from({ length: 100 }, () => Array.from({ length: 70 }, base).join(""));
  return [">simulated random sequence", ...lines].join("\n");
}

byId("form").onsubmit = showingErrors((event) => (event.preventDefault(), findSites()));
byId("example").onclick = showingErrors(() => {
  byId("file").value = "";
  byId("text").value = simulatedFasta();
  return findSites();
});
// Only one of the two inputs holds anything, so it is plain which is scanned.
byId("text").oninput = () => (byId("file").value = "");
byId("file").onchange = () => (byId("text").value = "");
byId("model").onchange = () => ((byId("stringency").value = ""), showModel());
byId("contig").onchange = showTrack;
byId("previous").onclick = showingErrors(() => showPage({ start: Math.max(0, view.start - PAGE_SIZE) }));
byId("next").onclick = showingErrors(() => showPage({ start: view.start + PAGE_SIZE }));
for (const button of document.querySelectorAll("[data-sort]")) {
  const { sort } = button.dataset;
  button.onclick = showingErrors(() => showPage({ sort, descending: sort === view.sort && !view.descending, start: 0 }));
}
showingErrors(async () => {
  await loadModels();
  byId("submit").disabled = byId("example").disabled = false;
})();
