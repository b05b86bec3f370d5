// Browsing a result: its table, its track and a row's logo.

import { remember } from "./address.js";
import { api, request, showingErrors } from "./client.js";
import { byId, drawLogo, drawTrack, element, isEnabled, number, setEnabled } from "./drawing.js";

const PAGE_SIZE = 15;
// Each column's heading and sort key. The score is among the first, where a phone shows it.
const COLUMNS = {
  sites: [["Position", "position"], ["Score", "score"], ["Strand", "strand"], ["Sequence"], ["Window"]],
  windows: [["Id", "position"], ["Score", "score"], ["Called"], ["Window"]],
};

let result;
let view;
// A slow reply must not replace that of a later request.
const latest = { page: 0, logo: 0 };

const handler = (action) => showingErrors("result-error", action);

export async function showRows(shown, { sort, descending, start, contig }) {
  result = shown;
  const hasSites = result.kind === "sites";
  view = {
    sort: sort ?? (hasSites ? "score" : "position"),
    descending: sort ? descending === "true" : hasSites,
    start: Number(start ?? 0),
    contig,
  };
  latest.logo++;
  byId("logo-figure").hidden = true;
  byId("place").hidden = !hasSites;
  byId("position").value = "";
  const choices = (result.tracks ?? []).map((track) => element("option", { value: track.contig }, track.contig));
  byId("contig").replaceChildren(element("option", { value: "" }, "All"), ...choices);
  byId("sites").tHead.replaceChildren(element("tr", {}, ...COLUMNS[result.kind].map(heading)));
  await showPage({});
}

function heading([title, sort]) {
  if (!sort) return element("th", {}, title);
  const button = element("button", { "data-sort": sort }, title);
  button.onclick = handler(() => {
    const descending = sort === view.sort ? !view.descending : sort === "score";
    return showPage({ sort, descending, start: 0 });
  });
  return element("th", {}, button);
}

// The view changes only once its rows have come, so a failed or repeated request cannot move it out of range.
async function showPage(changes, position) {
  const turn = ++latest.page;
  const wanted = { ...view, ...changes };
  const { reply: rows, headers } = await request(`scans/${result.id}/sites`, { ...wanted, position, size: PAGE_SIZE });
  if (turn !== latest.page) return;
  view = { ...wanted, start: Number(headers.get("X-Start")) };
  const total = Number(headers.get("X-Total-Count"));
  remember(view);
  byId("sites").tBodies[0].replaceChildren(...rows.map(result.kind === "sites" ? siteRow : windowRow));
  const order = view.descending ? "descending" : "ascending";
  for (const button of document.querySelectorAll("[data-sort]")) {
    button.parentElement.setAttribute("aria-sort", button.dataset.sort === view.sort ? order : "none");
  }
  const last = view.start + rows.length;
  const range = `${number(view.start + 1)} to ${number(last)} of ${number(total)}`;
  byId("page").textContent = rows.length ? range : "No sites";
  setEnabled(byId("previous"), view.start > 0);
  setEnabled(byId("next"), last < total);
  showTrack();
}

const drawnContig = () => view.contig ?? result.tracks[0].contig;

function showTrack() {
  const track = result.tracks?.find(({ contig }) => contig === drawnContig());
  byId("track-figure").hidden = !track;
  const isListed = [...byId("contig").options].some(({ value }) => value === (view.contig ?? ""));
  if (!isListed) byId("contig").append(element("option", { value: view.contig }, view.contig));
  byId("contig").value = view.contig ?? "";
  if (!track) return;
  const tallest = drawTrack(byId("track"), track);
  byId("track-end").textContent = number(track.length);
  byId("track-caption").textContent =
    `Calls along ${track.contig}: plus strand above, minus strand below. The tallest bar holds ${number(tallest)}.` +
    (result.contigs > result.tracks.length
      ? ` The menu has the ${result.tracks.length} longest sequences. For another, go to NAME:POSITION.`
      : "");
}

const cell = (content, attributes = {}) => element("td", attributes, content);
const name = (text) => element("span", { class: "name", title: text }, text);
const marked = (window) =>
  element("span", { class: "window" }, window.slice(0, 20), element("mark", {}, window[20]), window.slice(21));

function siteRow({ contig, position, strand, score, sequence }) {
  const cells = [element("button", {}, number(position)), score.toFixed(4), strand, name(contig), marked(sequence)];
  return scoredRow(cells, sequence, `${contig}:${number(position)} (${strand})`);
}

function windowRow({ id, sequence, score, call, note }) {
  if (note) {
    const reason = cell(note, { colspan: 2, class: "fault" });
    return element("tr", {}, cell(name(id)), reason, cell(sequence, { class: "window" }));
  }
  const cells = [element("button", {}, name(id)), score.toFixed(4), call ? "yes" : "no", marked(sequence)];
  return scoredRow(cells, sequence, id);
}

function scoredRow(cells, window, title) {
  const row = element("tr", {}, ...cells.map((content) => cell(content)));
  row.onclick = handler(async () => {
    const turn = ++latest.logo;
    const preferences = await api(`scans/${result.id}/mutagenesis`, { window });
    if (turn !== latest.logo) return;
    drawLogo(byId("logo"), preferences, window);
    byId("logo-caption").textContent =
      `${title}. Put in place of the window's own base, which is printed underneath, a letter above the line ` +
      "would raise the score, and one below would lower it.";
    byId("logo-figure").hidden = false;
    byId("logo-figure").scrollIntoView({ block: "nearest" });
    // A narrow screen shows part of the logo, and the bases that matter are around the middle.
    const frame = byId("logo").parentElement;
    frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2;
    for (const each of row.parentElement?.rows ?? []) each.classList.toggle("chosen", each === row);
  });
  return row;
}

function goToPosition(event) {
  event.preventDefault();
  const typed = byId("position").value.trim().match(/^(?:(.+):)?\s*([1-9]\d{0,2}(?:[,. ]\d{3})+|[1-9]\d*)$/);
  if (!typed) throw new Error("Type a position, such as 12,000, or a sequence's name and a position, as in chr1:12,000.");
  const [, contig = drawnContig(), digits] = typed;
  return showPage({ contig, sort: "position", descending: false }, digits.replace(/\D/g, ""));
}

byId("place").onsubmit = handler(goToPosition);
byId("contig").onchange = handler(() => showPage({ contig: byId("contig").value || null, start: 0 }));
for (const [id, step] of Object.entries({ previous: -PAGE_SIZE, next: PAGE_SIZE })) {
  byId(id).onclick = handler(() => isEnabled(byId(id)) && showPage({ start: Math.max(0, view.start + step) }));
}
