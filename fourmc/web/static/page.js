// The form: it ties the input and the chosen model to a result.

import { recalled, remember } from "./address.js";
import { api, showingErrors } from "./client.js";
import { byId, isEnabled, setEnabled } from "./drawing.js";
import { chosenInput, edits, exampleInput, inputStatus, noteScan } from "./input.js";
import { chooseModel, chosenModel, loadModels } from "./models.js";
import { compareWithForm, hideResult, showResult } from "./result.js";

const REFRESH_MILLISECONDS = 15_000;
const MODEL_REPLACED = 409;
const EXAMPLE_MODEL = "E.coli";

function settings() {
  const { species, version } = chosenModel() ?? {};
  return { species, version, stringency: byId("stringency").value, circular: byId("circular").checked };
}

const compare = () => compareWithForm(settings(), inputStatus(recalled().result));

function setStatus(text) {
  byId("status").textContent = text;
  for (const id of ["submit", "example"]) setEnabled(byId(id), !text);
}

async function refreshModels() {
  await loadModels();
  compare();
}

async function findSites(readInput) {
  if (!isEnabled(byId("submit"))) return;
  setStatus("Scanning…");
  try {
    if (!chosenModel()) await loadModels();
    if (!chosenModel()) throw new Error("Choose the model of your species.");
    const { species, ...query } = settings();
    const { body, name, isAside } = await readInput();
    const sentEdits = edits;
    remember({ model: species });
    const result = await api(`models/${encodeURIComponent(species)}/scans`, { ...query, name }, { method: "POST", body });
    if (!isAside) noteScan(result.id, sentEdits);
    await showResult(result);
    byId("notice").textContent = "";
    compare();
    byId("results-title").focus();
  } catch (error) {
    if (error.status !== MODEL_REPLACED) throw error;
    await refreshModels();
    throw new Error(`${error.message} Press Find sites again to use the new model.`);
  } finally {
    setStatus("");
  }
}

async function restore() {
  const state = recalled();
  byId("circular").checked = Boolean(state.circular);
  try {
    await loadModels();
    if (state.result) await showResult(await api(`scans/${encodeURIComponent(state.result)}`), state);
    else hideResult();
    compare();
  } catch (error) {
    if (error.status === 400) hideResult();
    throw error;
  } finally {
    setStatus("");
  }
}

byId("form").onsubmit = showingErrors("error", (event) => {
  event.preventDefault();
  return findSites(chosenInput);
});
byId("example").onclick = showingErrors("error", () => {
  if (!chosenModel()) {
    byId("model").value = EXAMPLE_MODEL;
    chooseModel();
  }
  return findSites(exampleInput);
});
byId("model").onchange = chooseModel;
byId("stringency").onchange = () => remember({ stringency: byId("stringency").value });
byId("circular").onchange = () => remember({ circular: byId("circular").checked });
byId("form").onchange = byId("form").oninput = compare;

// A promotion shows on an open page. Should the server be away, the user's next request says so.
const refreshQuietly = () => document.hidden || refreshModels().catch(() => {});
setInterval(refreshQuietly, REFRESH_MILLISECONDS);
document.addEventListener("visibilitychange", refreshQuietly);
addEventListener("popstate", showingErrors("error", restore));
showingErrors("error", restore)();
