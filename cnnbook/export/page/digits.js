// Finds a row of digits on paper. It is a plainer method than that of cnnbook.files.framing.

// Gives each digit's 784 pixels, from 0 to 255, from left to right, and what findLeftovers does.
function readDigits(picture) {
  const { data, width, height } = shrunkPixels(picture, 800);
  const grey = new Float32Array(width * height).map(
    (_, i) => 0.3 * data[4 * i] + 0.59 * data[4 * i + 1] + 0.11 * data[4 * i + 2],
  );
  // A digit that is already cut out, as MNIST's are, has no page around it.
  const alone = Math.max(width, height) <= 40;
  const ink = findInk(grey, width, alone);
  const strongest = largest(ink);
  if (strongest < 0.12) return { inputs: [] };
  const pieces = findPieces(ink, width, Math.max(0.3 * strongest, 0.08));
  const digits = alone ? [pieces.flat()] : groupPieces(pieces, ink, width);
  const inputs = digits.map((digit) => framePiece(digit, ink, width));
  return { inputs, ...(digits.length && findLeftovers(digits, pieces, width)) };
}

// Finds the ink that was not read, as cnnbook.files.framing.leftovers does. `gaps` holds the place
// of each digit that some comes before, and the number of digits if some comes after the last.
function findLeftovers(digits, pieces, width) {
  const boxes = digits.map((digit) => boundingBox(digit, width));
  const size = median(Float32Array.from(boxes, (box) => box.height));
  const read = new Set(digits.flat());
  const found = { gaps: new Set(), hasOtherRows: false };
  for (const piece of pieces.filter((pixels) => !read.has(pixels[0]))) {
    const box = boundingBox(piece, width);
    const [x, length] = [box.left + box.width / 2, Math.max(box.width, box.height)];
    if (piece.length < (size / 25) ** 2 || length > 2 * size) continue;
    const distance = (digit) => Math.max(digit.left - box.left - box.width, box.left - digit.left - digit.width);
    const nearest = boxes.reduce((best, digit) => (distance(digit) < distance(best) ? digit : best));
    const depth = (box.top + box.height / 2 - nearest.top) / nearest.height;
    const place = boxes.filter((digit) => digit.left < x).length;
    const isPoint = depth > 0.7 && distance(nearest) < size / 2 && place < boxes.length;
    const isSign = length >= 0.2 * size && depth > 0.3 && distance(nearest) < size;
    const isOverDigit = boxes.some((digit) => digit.left <= x && x <= digit.left + digit.width);
    if (depth < -0.1 || depth > 1.25) found.hasOtherRows ||= box.height > size / 2;
    else if ((isPoint || isSign) && !isOverDigit) found.gaps.add(place);
  }
  return found;
}

const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const median = (values) => values.slice().sort()[values.length >> 1];

// Says by what share each pixel differs from the paper, whether the ink is dark or light.
function findInk(grey, width, alone) {
  const middle = median(grey);
  const reach = Math.ceil(Math.max(width, grey.length / width) / 24);
  const contrast = (values, paper) => values.map((value, i) => 1 - (value + 1) / (paper[i] + 1));
  const [dark, light] = [grey, grey.map((value) => 255 - value)];
  if (alone) {
    const values = middle > 127 ? dark : light;
    return contrast(values, values.map(() => Math.max(middle, 255 - middle)));
  }
  // Ink is what stands out furthest from the mean around it.
  const around = sweep(grey, width, reach, (a, b, c) => (a + b + c) / 3);
  const skew = grey.reduce((sum, value, i) => sum + (value - around[i]) ** 3, 0);
  const values = skew < 0 ? dark : light;
  // Growing the bright parts and shrinking them again wipes out strokes, but not shadows.
  const paper = sweep(sweep(values, width, reach, Math.max), width, reach, Math.min);
  return withoutRuling(contrast(values, paper), width);
}

// Combines each pixel with all those within reach: three at a time, at growing distances.
function sweep(values, width, reach, combine) {
  for (const [stride, length] of [[1, width], [width, values.length / width]]) {
    for (let done = 0, step; done < reach; done += step) {
      step = Math.min(done + 1, reach - done);
      const next = new Float32Array(values.length);
      for (let i = 0; i < values.length; i++) {
        const at = Math.floor(i / stride) % length;
        const before = values[i - stride * Math.min(step, at)];
        next[i] = combine(before, values[i], values[i + stride * Math.min(step, length - 1 - at)]);
      }
      values = next;
    }
  }
  return values;
}

function withoutRuling(ink, width) {
  const height = ink.length / width;
  const rows = range(height).map((row) => median(ink.subarray(row * width, (row + 1) * width)));
  const columns = range(width).map((x) => median(Float32Array.from(range(height), (y) => ink[y * width + x])));
  return ink.map((value, i) => Math.max(value - Math.max(rows[Math.floor(i / width)], columns[i % width]), 0));
}

// Lists the pixels of each connected piece of ink.
function findPieces(ink, width, threshold) {
  const waiting = ink.map((value) => value > threshold);
  const pieces = [];
  waiting.forEach((_, start) => {
    if (!waiting[start]) return;
    const piece = [start];
    waiting[start] = 0;
    for (const i of piece) {
      for (const across of [-1, 0, 1].filter((step) => (i % width) + step >= 0 && (i % width) + step < width)) {
        for (const next of [i + across - width, i + across, i + across + width]) {
          if (waiting[next]) piece.push(next);
          waiting[next] = 0;
        }
      }
    }
    pieces.push(piece);
  });
  return pieces;
}

// Keeps the pieces in the row of the strongest, and joins those that lie above one another.
function groupPieces(pieces, ink, width) {
  const height = ink.length / width;
  const described = pieces
    .map((pixels) => ({ pixels, box: boundingBox(pixels, width) }))
    .filter(({ box }) => box.width < 0.9 * width || box.height > 0.5 * box.width);
  const inside = ({ box }) =>
    Math.min(box.left, box.top, width - box.left - box.width, height - box.top - box.height) > 0;
  const strength = ({ pixels }) => pixels.reduce((sum, i) => sum + ink[i] ** 2, 0);
  const candidates = described.some(inside) ? described.filter(inside) : described;
  const main = candidates.sort((a, b) => strength(b) - strength(a))[0];
  if (!main || main.box.height < Math.max(width, height) / 60) return [];
  const centre = (box) => box.top + box.height / 2;
  const groups = [];
  for (const { pixels, box } of candidates.sort((a, b) => a.box.left - b.box.left)) {
    const inRow = Math.abs(centre(box) - centre(main.box)) < main.box.height;
    if (!inRow || strength({ pixels }) < 0.06 * strength(main)) continue;
    const last = groups.length && boundingBox(groups.at(-1), width);
    const overlap = last && last.left + last.width - box.left;
    if (overlap > 0.3 * Math.min(last.width, box.width)) groups.push(groups.pop().concat(pixels));
    else groups.push(pixels);
  }
  return groups.filter((pixels) => boundingBox(pixels, width).height > 0.5 * main.box.height);
}

function framePiece(pixels, ink, width) {
  const box = boundingBox(pixels, width);
  // MNIST's strokes are about an eighth of a digit's size wide, and a pen's are far thinner.
  const own = new Set(pixels);
  const edge = pixels.filter((i) => [1, -1, width, -width].some((step) => !own.has(i + step)));
  const stroke = (1.8 * pixels.length) / edge.length;
  const grow = Math.max(Math.round((Math.max(box.width, box.height) / 8 - stroke) / 2), 0);
  const side = box.width + 2 * grow;
  const cut = new Float32Array(side * (box.height + 2 * grow));
  const full = median(Float32Array.from(pixels, (i) => ink[i]));
  for (const i of pixels) {
    const [row, column] = [Math.floor(i / width) - box.top, (i % width) - box.left];
    cut[(row + grow) * side + column + grow] = Math.min(ink[i] / full, 1);
  }
  const thick = sweep(cut, side, grow, Math.max);
  return frameDigit(thick, side).map((value) => 255 * value);
}
