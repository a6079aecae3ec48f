// Places the boxes of a graph in columns by their distance from one of them. An edge then joins neighbouring columns or
// stays within one, so it never has to cross a box.

/** @typedef {{name: string, width: number, height: number, neighbours: string[]}} Box */
/** @typedef {Box & {x: number, y: number, column: number}} PlacedBox */
/** @typedef {{boxes: PlacedBox[], width: number, height: number}} Drawing */

const [COLUMN_GAP, ROW_GAP] = [96, 24];
/** A screen is wider than it is high. */
const ASPECT = 1.6;
const ROOTS_TO_TRY = 30;

/**
 * @param {Box[]} boxes Each is a neighbour of its neighbours.
 * @returns {Drawing[]} One for each set of boxes that edges join.
 */
export function layOut(boxes) {
  const named = new Map(boxes.map((box) => [box.name, box]));
  const left = new Set(boxes);
  const extent = (/** @type {Drawing} */ drawing) => Math.max(drawing.width / ASPECT, drawing.height);
  /** @type {Drawing[]} */
  const drawings = [];
  for (const first of left) {
    const members = columnsFrom(first, named).flat();
    for (const member of members) left.delete(member);
    const tries = members.slice(0, ROOTS_TO_TRY).map((root) => place(columnsFrom(root, named)));
    drawings.push(tries.reduce((best, other) => (extent(other) < extent(best) ? other : best)));
  }
  return drawings;
}

/**
 * Each column is in the order of the boxes that lead to it, which keeps edges from crossing.
 * @param {Box} root
 * @param {Map<string, Box>} named
 * @returns {Box[][]}
 */
function columnsFrom(root, named) {
  const seen = new Set([root.name]);
  const columns = [[root]];
  for (const column of columns) {
    const names = new Set(column.flatMap((box) => box.neighbours).filter((name) => !seen.has(name)));
    for (const name of names) seen.add(name);
    if (names.size) columns.push([...names].flatMap((name) => named.get(name) ?? []));
  }
  return columns;
}

/**
 * @param {Box[][]} columns
 * @returns {Drawing}
 */
function place(columns) {
  const heightOf = (/** @type {Box[]} */ boxes) => boxes.reduce((sum, box) => sum + box.height + ROW_GAP, -ROW_GAP);
  const height = Math.max(...columns.map(heightOf));
  /** @type {PlacedBox[]} */
  const boxes = [];
  let x = 0;
  for (const [column, members] of columns.entries()) {
    const width = Math.max(...members.map((box) => box.width));
    let y = Math.round((height - heightOf(members)) / 2);
    for (const box of members) {
      boxes.push({ ...box, x, y, width, column });
      y += box.height + ROW_GAP;
    }
    x += width + COLUMN_GAP;
  }
  return { boxes, width: x - COLUMN_GAP, height };
}
