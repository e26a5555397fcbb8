// Unpacks the data that the page's own scripts left in `perfsiteData` and `perfsiteColumns`.

/** @typedef {[string, any]} Part a form that rendering/site/packing.py gives, and its content */

/** @type {Promise<Part> | undefined} */
let whole;

/** @param {string} encoded */
function inflate(encoded) {
  const text = atob(encoded);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

/**
 * @param {Part} part
 * @returns {Promise<any>}
 */
async function join([form, content]) {
  if (form === "value") return content;
  if (form === "shared") return inflate(Reflect.get(window, "perfsiteColumns")[content]);
  if (form === "repeated") return new Array(content[1]).fill(content[0]);
  const keys = Object.keys(content);
  const inner = await Promise.all(Object.values(content).map(join));
  if (form === "items") return inner;
  if (form === "fields") return Object.fromEntries(keys.map((key, at) => [key, inner[at]]));
  if (form === "lists") return Array.from(inner[0], (_, row) => inner.map((own) => own[row]));
  // A copy of one object has its layout at once. Adding each key in turn is several times slower.
  const blank = Object.fromEntries(keys.map((key) => [key, null]));
  return Array.from(inner[0], (_, row) => {
    const object = { ...blank };
    for (let at = 0; at < keys.length; at++) object[keys[at]] = inner[at][row];
    return object;
  });
}

/** @returns {Promise<Part>} */
async function readWhole() {
  const { json, gzip } = Reflect.get(window, "perfsiteData") ?? { json: "{}" };
  return ["fields", json ? JSON.parse(json) : await inflate(gzip)];
}

/**
 * Gives the page's data, or the one field of it that some names lead to.
 * @param {...string} path
 */
export async function unpack(...path) {
  let part = await (whole ??= readWhole());
  for (const name of path) {
    part = part[0] === "fields" ? part[1][name] : ["value", (await join(part))[name]];
  }
  return join(part);
}
