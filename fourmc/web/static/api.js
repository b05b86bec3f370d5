// The API page. It sends each request that it prints, so neither a request nor a reply can be out of date.

import { api, showingErrors } from "./client.js";
import { byId, element, table } from "./drawing.js";

const LONGEST_REPLY = 1500;
const QUERIES = {
  invocations: { stringency: "balanced" },
  scans: { stringency: "balanced", name: "example.fa" },
  sites: { sort: "score", descending: true, size: 2 },
  mutagenesis: { window: "ACGTACGTACGTACGTACGTCGTCAGTCAGTCAGTCAGTCA" },
};

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function parameterTable(parameters) {
  const rows = parameters.map(({ name, schema, description = "" }) => {
    const type = schema.enum?.join(", ") ?? schema.type ?? schema.anyOf[0].type;
    return [name, type, schema.default ?? "", description];
  });
  return rows.length ? table(["Parameter", "Type", "Default", "Meaning"], rows) : "";
}

// `known` fills the places in a path. A scan's reply adds the key for the requests after it.
async function tryOut(method, path, requestBody, known) {
  const url = new URL(`.${path.replace(/{(\w+)}/g, (_, place) => encodeURIComponent(known[place]))}`, location);
  url.search = new URLSearchParams(QUERIES[path.split("/").at(-1)]);
  const options = { method };
  let command = `curl -s ${quoted(url.href)}`;
  for (const [type, { example }] of Object.entries(requestBody?.content ?? {})) {
    options.headers = { "Content-Type": type };
    options.body = typeof example === "string" ? example : JSON.stringify(example);
    command += ` \\\n  -H ${quoted(`Content-Type: ${type}`)} \\\n  --data-binary ${quoted(options.body)}`;
  }
  const reply = await (await fetch(url, options)).text();
  if (path.endsWith("/scans")) known.key = JSON.parse(reply).id;
  const shown = reply.length > LONGEST_REPLY ? `${reply.slice(0, LONGEST_REPLY)}…` : reply;
  return [element("pre", { class: "request" }, command), element("pre", { class: "reply", tabindex: 0 }, shown)];
}

async function showRequests() {
  const usable = (await api("models")).filter(({ card }) => card).map(({ species }) => species);
  const known = { species: usable.includes("E.coli") ? "E.coli" : usable[0], format: "tsv" };
  const { paths } = await (await fetch("openapi.json")).json();
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { description, parameters = [], requestBody }] of Object.entries(methods)) {
      const heading = element("h2", {}, `${method.toUpperCase()} ${path}`);
      const example = await tryOut(method, path, requestBody, known);
      const parts = [heading, element("p", {}, description), parameterTable(parameters), ...example];
      byId("requests").append(element("section", { class: "panel" }, ...parts));
    }
  }
}

byId("back").search = location.search;
showingErrors("error", showRequests)();
