// A result's heading and downloads. All that they say comes from the result, and nothing from the form.

import { remember } from "./address.js";
import { api, showingErrors } from "./client.js";
import { byId, counted, element, number } from "./drawing.js";
import { showRows } from "./rows.js";

let result;

export async function showResult(shown, view = {}) {
  byId("results").hidden = true;
  result = shown;
  remember({ result: result.id });
  const { species, version, source, stringency, cutoff, input_name: name, input_sha256: digest } = result.provenance;
  const facts = {
    Input: `${name ?? "pasted text"}${result.circular ? ", circular" : ""} (SHA-256 ${digest.slice(0, 8)})`,
    Model: `${species} ${version}: ${source}`,
    Stringency: `${stringency}, cut-off ${cutoff.toFixed(3)}`,
  };
  const terms = Object.entries(facts).flatMap(([term, fact]) => [element("dt", {}, term), element("dd", {}, fact)]);
  byId("provenance").replaceChildren(...terms);
  byId("summary").textContent = result.kind === "windows" ? windowsSummary() : sitesSummary();
  byId("result-error").textContent = "";
  for (const format of ["bed", "tsv"]) {
    byId(format).hidden = !result.downloads[format];
    byId(format).href = `api/scans/${result.id}/sites.${format}`;
  }
  await showRows(result, view);
  byId("results").hidden = false;
}

export function hideResult() {
  byId("results").hidden = true;
  remember({ result: null });
}

export function compareWithForm(form, input) {
  if (!result) return;
  const { species, version, stringency, input_name: name } = result.provenance;
  const isSameModel = species === form.species && version === form.version && stringency === form.stringency;
  const isSameTopology = result.kind === "windows" || result.circular === form.circular;
  const origin = isSameModel ? "the earlier input" : `${species} ${version} at ${stringency} stringency`;
  const advice = {
    same: "Press Find sites to update them.",
    other: `Find sites would scan the input that is now above${name ? `, and not ${name}` : ""}.`,
    none: `To update them, give ${name ?? "the input"} again.`,
  }[input];
  const notice = `These results and their downloads are still those of ${origin}. ${advice}`;
  const text = isSameModel && isSameTopology && input !== "other" ? "" : notice;
  // A screen reader would read out even the same text again.
  if (text !== byId("outdated").textContent) byId("outdated").textContent = text;
}

const windowsSummary = () =>
  `${number(result.called)} of ${counted(result.scored, "scored window")} called. ` +
  (result.skipped ? `${counted(result.skipped, "row")} could not be scored, for the reason in the table.` : "");

const sitesSummary = () =>
  `${number(result.called)} of ${number(result.scored)} ${result.base}s are called, in ` +
  `${counted(result.contigs, "sequence")}. ${result.worth} ` +
  `${number(result.skipped)} were skipped, being within 20 bases of an end or an ambiguous base.`;

// A browser says next to nothing of a download that fails, so first ask whether the result is still there.
for (const format of ["bed", "tsv"]) {
  byId(format).onclick = showingErrors("result-error", async (event) => {
    event.preventDefault();
    const { href } = byId(format);
    const { downloads } = await api(`scans/${result.id}`);
    element("a", { href, download: downloads[format] }).click();
  });
}
