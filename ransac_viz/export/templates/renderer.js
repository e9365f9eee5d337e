// Draws the picture sets of backends/browser.py on a canvas, at the resolution of the display.
// CSS sets the size of the canvas. The picture is centered in it, as large as fits.
class CanvasRenderer {
  static FONT_FAMILY = "ransac-viz";
  static MAX_WARP_SCALE = 2; // in pixels per layout unit: a perspective warp runs on the CPU
  #decodings = new WeakMap(); // for each picture set, a promise of its bitmaps
  #bitmaps = new WeakMap();
  #request = null;

  constructor(canvas) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
    const redraw = () => this.#request && this.drawPicture(this.#request.pictureSet, this.#request.index);
    const watchPixelRatio = () => {
      matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", watchPixelRatio, { once: true });
      redraw();
    };
    watchPixelRatio();
    new ResizeObserver(redraw).observe(canvas);
    // A canvas neither waits for a font, nor redraws when one has loaded.
    document.fonts.addEventListener("loadingdone", redraw);
    this.fontReady = document.fonts.load(`1px "${CanvasRenderer.FONT_FAMILY}"`).then(redraw, () => {});
  }

  // Draws at once, unless the images of `pictureSet` have yet to be decoded.
  // Resolves to false, and draws nothing, if another call has superseded this one.
  async drawPicture(pictureSet, index) {
    const request = (this.#request = { pictureSet, index });
    if (pictureSet.images.length && !this.#bitmaps.has(pictureSet)) {
      if (!this.#decodings.has(pictureSet)) {
        this.#decodings.set(pictureSet, Promise.all(pictureSet.images.map(CanvasRenderer.#decodeImage)));
      }
      this.#bitmaps.set(pictureSet, await this.#decodings.get(pictureSet));
      if (request !== this.#request) return false;
    }
    const { canvas, context } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (!width || !height) return true; // hidden; the ResizeObserver draws it when it appears
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });

    const { scale, left, top } = CanvasRenderer.fitSize(pictureSet.size, width, height);
    Object.assign(this, { pictureSet, scale });
    context.save();
    context.fillStyle = pictureSet.paper;
    context.fillRect(0, 0, width, height);
    context.setTransform(scale, 0, 0, scale, Math.round(left), Math.round(top));
    this.#clipToBox([0, 0, ...pictureSet.size]);
    for (const primitiveIndex of pictureSet.pictures[index]) this.#drawPrimitive(pictureSet.primitives[primitiveIndex]);
    context.restore();
    return true;
  }

  // Returns the scale and the offsets that center a picture of `size` in a box.
  static fitSize(size, width, height) {
    const scale = Math.min(width / size[0], height / size[1]);
    return { scale, left: (width - scale * size[0]) / 2, top: (height - scale * size[1]) / 2 };
  }

  // Returns the DOMMatrix from layout units to client coordinates, for the picture last requested.
  getClientTransform() {
    const { x, y, width, height } = this.canvas.getBoundingClientRect();
    const { scale, left, top } = CanvasRenderer.fitSize(this.#request.pictureSet.size, width, height);
    return new DOMMatrix([scale, 0, 0, scale, x + left, y + top]);
  }

  static async #decodeImage(url) {
    const image = Object.assign(new Image(), { src: url });
    await image.decode();
    return createImageBitmap(image);
  }

  #drawPrimitive(primitive) {
    const { context } = this;
    const { kind, color, width, opacity = 1, clip } = primitive;
    context.save();
    if (clip) this.#clipToBox(clip);
    if (color) context.fillStyle = context.strokeStyle = color;
    Object.assign(context, { globalAlpha: opacity, lineWidth: width || 1, lineJoin: "round" });
    if (kind === "shape") this.#drawShape(primitive);
    else if (kind === "markers") this.#drawMarkers(primitive);
    else if (kind === "text") this.#drawText(primitive);
    else if (kind === "image") this.#drawImage(primitive);
    else if (kind === "sprites") this.#drawSprites(primitive);
    else throw new TypeError(`Unknown primitive kind: ${kind}`);
    context.restore();
  }

  #drawShape({ vertices, width, dashes, is_snapped: isSnapped }) {
    const { scale } = this;
    // The middle of a stroke of odd width lies on the center of a pixel.
    const offset = (Math.round(width * scale) % 2) / 2;
    const snap = (value) => (Math.floor(value * scale + 0.5) + offset) / scale;
    if (dashes) this.context.setLineDash(dashes);
    this.#paintPath(this.#buildPath(vertices, isSnapped ? snap : (value) => value), width);
  }

  #drawMarkers({ xy, outline, scale, width }) {
    const { context } = this;
    const [path, { a, e, f }] = [this.#buildPath(outline, (value) => value * scale), context.getTransform()];
    this.#forEachPosition(xy, (x, y) => {
      context.setTransform(a, 0, 0, a, e + a * x, f + a * y);
      this.#paintPath(path, width);
    });
  }

  #drawSprites({ xy, color_indices: colorIndices, colors, size }) {
    const [{ context }, indices] = [this, this.pictureSet.arrays[colorIndices]];
    let colorIndex = -1;
    this.#forEachPosition(xy, (x, y, row) => {
      if (indices[row] !== colorIndex) context.fillStyle = colors[(colorIndex = indices[row])]; // slow to parse
      context.beginPath();
      context.arc(x, y, size / 2, 0, 2 * Math.PI);
      context.fill();
    });
  }

  // `maxWidth` condenses a fallback font to the width that the layout has reserved.
  #drawText({ text, origin: [x, y], size, max_width: maxWidth, width }) {
    const { context } = this;
    context.font = `${size}px "${CanvasRenderer.FONT_FAMILY}", system-ui, sans-serif`;
    Object.assign(context, { fontKerning: "none", textRendering: "geometricPrecision" });
    context.fillText(text, x, y, maxWidth);
    if (width) context.strokeText(text, x, y, maxWidth);
  }

  #drawImage({ image, matrix, clip }) {
    const [{ context }, bitmap] = [this, this.#bitmaps.get(this.pictureSet)[image]];
    const [a, b, c, d, e, f, g, h, i] = matrix;
    context.imageSmoothingQuality = "high";
    if (g === 0 && h === 0) {
      context.transform(a / i, d / i, b / i, e / i, c / i, f / i);
      context.drawImage(bitmap, 0, 0);
    } else {
      const warped = warpBitmap(bitmap, matrix, clip, Math.min(this.scale, CanvasRenderer.MAX_WARP_SCALE));
      context.drawImage(warped, clip[0], clip[1], clip[2] - clip[0], clip[3] - clip[1]);
    }
  }

  // The array holds the differences between successive indices into `positions`.
  #forEachPosition(arrayIndex, visit) {
    const { arrays, positions, precision } = this.pictureSet;
    let offset = 0;
    arrays[arrayIndex].forEach((difference, row) => {
      offset += 2 * difference;
      if (positions[offset] !== null) visit(positions[offset] / precision, positions[offset + 1] / precision, row);
    });
  }

  // The array holds the offset of each vertex from the previous one. A row of null ends a subpath.
  #buildPath(arrayIndex, convert) {
    const { arrays, precision } = this.pictureSet;
    const [path, values] = [new Path2D(), arrays[arrayIndex]];
    for (let index = 0, x = 0, y = 0; index < values.length; index += 2) {
      if (values[index] === null) continue;
      x += values[index];
      y += values[index + 1];
      path[index && values[index - 2] !== null ? "lineTo" : "moveTo"](convert(x / precision), convert(y / precision));
    }
    return path;
  }

  #paintPath(path, width) {
    if (width) this.context.stroke(path);
    else this.context.fill(path);
  }

  #clipToBox([left, top, right, bottom]) {
    this.context.beginPath();
    this.context.rect(left, top, right - left, bottom - top);
    this.context.clip();
  }
}

// Returns a canvas that covers `box`, with `bitmap` mapped into it by the homography `matrix`.
// A canvas has only affine transforms, so this samples each pixel bilinearly.
function warpBitmap(bitmap, matrix, [left, top, right, bottom], scale) {
  const { width, height } = bitmap;
  const sourceContext = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  sourceContext.drawImage(bitmap, 0, 0);
  const source = sourceContext.getImageData(0, 0, width, height).data;

  const [a, b, c, d, e, f, g, h, i] = matrix;
  const inverse = new DOMMatrix([a, d, 0, g, b, e, 0, h, 0, 0, 1, 0, c, f, 0, i]).inverse();
  const { m11, m12, m14, m21, m22, m24, m41, m42, m44 } = inverse;
  const [columnCount, rowCount] = [right - left, bottom - top].map((side) => Math.max(1, Math.round(side * scale)));
  const output = new ImageData(columnCount, rowCount);
  const { data } = output;
  for (let row = 0; row < rowCount; row++) {
    const y = top + ((row + 0.5) * (bottom - top)) / rowCount;
    for (let column = 0; column < columnCount; column++) {
      const x = left + ((column + 0.5) * (right - left)) / columnCount;
      const w = m14 * x + m24 * y + m44; // not positive beyond the horizon
      let u = (m11 * x + m21 * y + m41) / w;
      let v = (m12 * x + m22 * y + m42) / w;
      if (!(w > 0 && u >= 0 && u < width && v >= 0 && v < height)) continue;
      u = Math.min(Math.max(u - 0.5, 0), width - 1);
      v = Math.min(Math.max(v - 0.5, 0), height - 1);
      const du = u - (u | 0);
      const dv = v - (v | 0);
      const start = 4 * ((v | 0) * width + (u | 0));
      const nextColumn = du ? 4 : 0;
      const nextRow = dv ? 4 * width : 0;
      for (let channel = 0; channel < 4; channel++) {
        const offset = start + channel;
        const upper = source[offset] * (1 - du) + source[offset + nextColumn] * du;
        const lower = source[offset + nextRow] * (1 - du) + source[offset + nextRow + nextColumn] * du;
        data[4 * (row * columnCount + column) + channel] = upper * (1 - dv) + lower * dv;
      }
    }
  }
  const canvas = new OffscreenCanvas(columnCount, rowCount);
  canvas.getContext("2d").putImageData(output, 0, 0);
  return canvas;
}
