// Loads the model, and answers for each picture that the reader gives.

const part = (id) => document.getElementById(id);
const card = JSON.parse(part("card").textContent);
const READERS = {
  picture: (picture, side) => ({ inputs: [readSquare(picture, side)] }),
  digit: readDigits,
  garment: (picture) => ({ inputs: readGarment(picture) }),
};
const ADVICE = {
  digit: " It reads one row of separate digits. Use plain paper in even light.",
  garment: " Show it one piece of clothing, upright, on a plain ground in even light.",
};
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

function unpack(id) {
  const text = atob(part(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  part(id).remove();
  return bytes;
}

function unzip(id) {
  const stream = new Blob([unpack(id)]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer();
}

async function loadModel() {
  const script = new Blob([await unzip("runtime")], { type: "text/javascript" });
  const ort = await import(URL.createObjectURL(script));
  // Threads need headers that only a server can send.
  Object.assign(ort.env.wasm, { numThreads: 1, wasmBinary: await unzip("engine") });
  const session = await ort.InferenceSession.create(unpack("model"));
  return async (values) => {
    const pixels = new ort.Tensor("float32", Float32Array.from(values), [1, ...card.shape]);
    const { logits, unfamiliarity } = await session.run({ pixels });
    const highest = Math.max(...logits.data);
    const weights = [...logits.data].map((logit) => Math.exp(logit - highest));
    const total = weights.reduce((sum, weight) => sum + weight);
    // An adjustment for rare classes decides the order, and leaves the probabilities true.
    const adjusted = (i) => logits.data[i] + (card.adjustment?.[i] ?? 0);
    const order = range(weights.length).sort((a, b) => adjusted(b) - adjusted(a));
    return { ranked: order.map((i) => [card.names[i], weights[i] / total]), unfamiliar: unfamiliarity?.data[0] > 1 };
  };
}

function say(answer, note = "", ranked = [], seen = []) {
  [part("answer").textContent, part("note").textContent] = [answer, note];
  const rows = ranked.map(([name, value]) => {
    const row = create("div");
    row.append(create("span", { textContent: name }), create("progress", { value }));
    row.append(create("span", { textContent: `${(100 * value).toFixed(1)}%` }));
    return row;
  });
  part("probabilities").replaceChildren(...rows);
  part("seen").replaceChildren(...seen.map(drawInput));
}

function drawInput(pixels) {
  const canvas = create("canvas", { width: 28, height: 28, title: "What the network was given" });
  const colours = Uint8ClampedArray.from([...pixels].flatMap((grey) => [grey, grey, grey, 255]));
  canvas.getContext("2d").putImageData(new ImageData(colours, 28), 0, 0);
  return canvas;
}

async function classify(file) {
  const picture = await createImageBitmap(file).catch(() => null);
  part("photo").hidden = !picture;
  if (!picture) return say("", `This browser cannot read ${file.name}. Try a JPEG or PNG picture.`);
  const shown = shrunkPixels(picture, 640);
  Object.assign(part("photo"), { width: shown.width, height: shown.height });
  part("photo").getContext("2d").putImageData(shown, 0, 0);
  say("", "Working…");

  const run = await loading;
  const { inputs, gaps = new Set(), hasOtherRows } = READERS[card.kind](picture, card.shape[0]);
  if (!inputs.length) return say("blank", `No ${card.kind} was found.`);
  const answers = [];
  for (const input of inputs) answers.push(await run(input));
  const best = answers.map(({ ranked }) => ranked[0]);
  const unread = (place) => (gaps.has(place) ? "?" : "");
  const label = best.map(([name], place) => unread(place) + name).join("") + unread(best.length);
  const confidence = best.reduce((product, [, probability]) => product * probability, 1);
  let note = hasOtherRows ? "There is another row of writing, which was not read." : "";
  if (answers[0].unfamiliar) note = "This picture is unlike the training pictures, so do not rely on the answer.";
  const ranked = inputs.length > 1 ? [[label, confidence]] : answers[0].ranked.slice(0, 5);
  say(label, note, ranked, card.kind === "picture" ? [] : inputs);
}

// Pictures take turns, so that the answer on show is always that of the picture on show.
let turn = Promise.resolve();
function take(files) {
  const file = files[0];
  if (file) turn = turn.then(() => classify(file)).catch((error) => say("", `It failed: ${error}`));
}

const loading = loadModel();
const listed = card.names.slice(0, 12).join(", ") + (card.names.length > 12 ? ", and more" : "");
part("about").textContent = `The model knows ${listed}.${ADVICE[card.kind] ?? ""}`;
for (const input of document.querySelectorAll("input")) {
  input.onchange = () => {
    take(input.files);
    input.value = ""; // so that the same file can be chosen again
  };
}
document.onpaste = (event) => take(event.clipboardData.files);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  take(event.dataTransfer.files);
};
