// A patch is a state's difference from another. It keeps links and the stored history small.
const isEqual = (first, second) => first === second || JSON.stringify(first) === JSON.stringify(second);

function selectChanges(base, target) {
  return Object.fromEntries(Object.entries(target).filter(([key, value]) => !isEqual(base[key], value)));
}

function createPatch(base, state) {
  const patch = selectChanges(base, state);
  if (patch.settings) patch.settings = selectChanges(base.settings, state.settings);
  if (patch.points) patch.points = encodeSlices(base.points, state.points);
  return patch;
}

// Throws a RangeError if the result would have more than `maxPointCount` points.
function applyPatch(base, patch, maxPointCount = Infinity) {
  let pointCount = 0;
  const points = patch.points?.flatMap((item) => {
    const slice = Array.isArray(item) ? [item] : base.points.slice(item.from, item.to);
    if ((pointCount += slice.length) > maxPointCount) throw new RangeError(`More than ${maxPointCount} points.`);
    return slice;
  });
  return { ...base, ...patch, settings: { ...base.settings, ...patch.settings }, points: points ?? base.points };
}

// Returns `points`, with each stretch that `basePoints` also has replaced by {from, to}.
function encodeSlices(basePoints, points) {
  const indicesByKey = new Map(basePoints.map((point, index) => [String(point), index]));
  const items = [];
  for (const point of points) {
    const [key, slice] = [String(point), items.at(-1)];
    if (slice?.to && String(basePoints[slice.to]) === key) slice.to++;
    else items.push(indicesByKey.has(key) ? { from: indicesByKey.get(key), to: indicesByKey.get(key) + 1 } : point);
  }
  return items;
}
