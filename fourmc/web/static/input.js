// The text box and the file. A chosen file is what gets scanned, and the text waits untouched.

import { byId } from "./drawing.js";

const [text, chooser] = [byId("text"), byId("file")];
const DRAFT = `draft of ${location.pathname}`;

// Counts the changes to the input, so that a result can tell that it is of an earlier one.
export let edits = 0;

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
  showChoice();
}

function saveDraft() {
  try {
    sessionStorage.removeItem(DRAFT);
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
  return { body, name: "simulated-example.fa" };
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
} catch {
  // The browser keeps nothing for this page.
}
showChoice();
