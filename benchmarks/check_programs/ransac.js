// A shuffle for each sample, the point-slope form, and a stopping rule.
const [threshold, seed] = process.argv.slice(2).map(Number);
const points = require("fs").readFileSync(0, "utf8").trim().split("\n").map(l => l.split(" ").map(Number));
let state = seed + 12345;
const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
const rows = ["is_best;n_inliers;subset;slope;intercept"];
let bestSize = 0, lastSize = 0, maxTrials = 2000;
for (let trial = 0; trial < maxTrials; trial++) {
  const order = points.map((_, i) => i);
  for (let i = order.length - 1; i > 0; i--) {
    const j = Math.floor(random() * (i + 1));
    [order[i], order[j]] = [order[j], order[i]];
  }
  const subset = order.slice(0, 2), [[x0, y0], [x1, y1]] = subset.map(i => points[i]);
  const m = (y1 - y0) / (x1 - x0);
  const size = points.filter(([x, y]) => Math.abs(m * (x - x0) + y0 - y) <= threshold).length;
  const isBest = size > bestSize;
  rows.push([isBest, size, JSON.stringify(subset), m.toPrecision(4), (y0 - m * x0).toPrecision(4)].join(";"));
  if (isBest) {
    bestSize = size;
    maxTrials = Math.min(2000, Math.ceil(Math.log(0.001) / Math.log(1 - (size / points.length) ** 2)));
  }
  lastSize = size;
}
console.log(rows.join("\n"));
