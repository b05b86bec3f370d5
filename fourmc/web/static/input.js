// The text box and the file. A chosen file is what gets scanned, and the text waits untouched.

import { byId } from "./drawing.js";

const [text, chooser] = [byId("text"), byId("file")];
const DRAFT = `draft of ${location.pathname}`;

const SCANNED = `result of ${location.pathname}`;

// Counts the changes to the input, so that one during a scan is noticed.
export let edits = 0;
// The result that the input now shown has given, if any.
let scanned;

export const noteScan = (id, editsThen) => (scanned = edits === editsThen ? id : undefined);

export function inputStatus(resultId) {
  if (!text.value.trim() && !chooser.files.length) return "none";
  return scanned === resultId ? "same" : "other";
}

function showChoice() {
  byId("forget").hidden = !chooser.files.length;
  text.classList.toggle("unused", chooser.files.length > 0);
}

function forgetFile() {
  chooser.value = "";
  noteChange();
}

function noteChange() {
  edits++;
  scanned = undefined;
  showChoice();
}

function saveDraft() {
  try {
    sessionStorage.removeItem(DRAFT);
    // A reload forgets a chosen file, and the text that it leaves is not what was scanned.
    sessionStorage.setItem(SCANNED, chooser.files.length ? "" : scanned);
    sessionStorage.setItem(DRAFT, text.value);
  } catch {
    // The browser has no room for this much text, or keeps none. Only a reload would miss it.
  }
}

export async function chosenInput() {
  const [file] = chooser.files;
  if (!file) {
    if (!text.value.trim()) throw new Error("Paste a sequence, or choose a file.");
    return { body: text.value };
  }
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    forgetFile();
    throw new Error(`${file.name} has changed or moved since you chose it. Choose it again.`);
  }
  return { body: file, name: file.name };
}

export function exampleInput() {
  let state = 1;
  const base = () => "ACGT"[(state = (state * 48271) % 2147483647) >> 29];
  const lines = Array.from({ length: 100 }, () => Array.from({ length: 70 }, base).join(""));
  const body = [">simulated random sequence", ...lines].join("\n");
  if (!text.value.trim() && !chooser.files.length) text.value = body;
  return { body, name: "simulated-example.fa", isAside: text.value !== body || chooser.files.length > 0 };
}

text.oninput = forgetFile;
chooser.onchange = noteChange;
byId("forget").onclick = () => {
  forgetFile();
  chooser.dispatchEvent(new Event("change", { bubbles: true }));
  chooser.focus();
};
addEventListener("pagehide", saveDraft);
try {
  text.value ||= sessionStorage.getItem(DRAFT) ?? "";
  scanned = sessionStorage.getItem(SCANNED);
} catch {
  // The browser keeps nothing for this page.
}
showChoice();
