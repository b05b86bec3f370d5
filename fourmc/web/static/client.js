// Requests to the server, and their failures in words.

import { byId } from "./drawing.js";

export async function request(path, query = {}, options = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  let response, text;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(given)}`, options);
    text = await response.text();
  } catch {
    throw new Error("The server does not answer. Check that `fourmc web` is running, and try again.");
  }
  // A proxy's own replies are not JSON.
  const reply = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : undefined;
  if (response.ok && reply) return { reply, headers: response.headers };
  const remedy = response.status === 413 ? "The input is too large for it." : "Its log may say why.";
  const message = reply?.message ?? `The server failed, with status ${response.status}. ${remedy}`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const api = async (...parts) => (await request(...parts)).reply;

// Makes a handler whose failure is shown in the element with this id.
export const showingErrors = (id, action) => async (event) => {
  byId(id).textContent = "";
  try {
    await action(event);
  } catch (error) {
    byId(id).textContent = error.message;
    byId(id).scrollIntoView({ block: "nearest" });
  }
};
