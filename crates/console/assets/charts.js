// Draws each element that has `data-chart`, with uPlot.

/** @import UPlot from "uplot" */

/**
 * @typedef {object} Chart
 * @property {"stacked" | "lines"} shape
 * @property {string[]} labels
 * @property {string} prefix
 * @property {string} suffix
 * @property {{name: string, colour: string, values: (number | null)[]}[]} series
 */

const Plot = /** @type {typeof UPlot} */ (Reflect.get(window, "uPlot"));
const HEIGHT = 210;
const FONT = "12px system-ui, sans-serif";
const figures = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});

/**
 * A canvas cannot read `light-dark()`, so an element works the colour out.
 * @param {HTMLElement} holder
 * @param {string} name
 */
function colourOf(holder, name) {
  holder.style.outlineColor = `var(--${name})`;
  return getComputedStyle(holder).outlineColor;
}

/**
 * Each bar is as high as its own value and those after it, which are drawn over it.
 * @param {Chart["series"]} series
 */
function stacked(series) {
  return series.map(({ values }, first) =>
    values.map((_, step) => series.slice(first).reduce((sum, it) => sum + (it.values[step] ?? 0), 0)),
  );
}

/** @param {HTMLElement} holder */
function draw(holder) {
  /** @type {Chart} */
  const { shape, labels, prefix, suffix, series } = JSON.parse(holder.dataset.chart ?? "");
  const isStacked = shape === "stacked";
  /** @param {number | null | undefined} value */
  const shown = (value) =>
    value == null ? "–" : `${value < 0 ? "−" : ""}${prefix}${figures.format(Math.abs(value))}${suffix}`;
  const axis = { font: FONT, stroke: () => colourOf(holder, "muted"), ticks: { show: false } };
  /** @type {UPlot.Options} */
  const options = {
    width: holder.clientWidth,
    height: HEIGHT,
    cursor: { y: false, drag: { x: false }, points: { size: isStacked ? 0 : 8 } },
    legend: { markers: { width: 0, fill: (_, index) => `var(--${series[index - 1]?.colour})` } },
    scales: {
      x: { time: false, range: [-0.5, labels.length - 0.5] },
      y: { range: (_, least, most) => [Math.min(0, least * 1.1), Math.max(0, most * 1.1) || 1] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        grid: { show: false },
        incrs: [1, 2, 3, 4, 6, 8, 12],
        space: 56,
        values: (_, at) => at.map((step) => labels[step] ?? ""),
      },
      {
        ...axis,
        size: (_, values) => 18 + 7 * Math.max(1, ...(values ?? []).map((value) => value.length)),
        grid: { stroke: () => colourOf(holder, "line"), width: 1 },
        values: (_, at) => at.map((value) => (isStacked && value % 1 ? "" : shown(value))),
      },
    ],
    series: [
      { label: " ", value: (_, step) => labels[step] ?? "" },
      ...series.map(({ name, colour, values }) => {
        const paint = () => colourOf(holder, colour);
        /** @type {UPlot.Series} */
        const look = isStacked
          ? { width: 0, fill: paint, points: { show: false }, paths: Plot.paths.bars?.({ size: [0.7, 48] }) }
          : { width: 2, points: { show: true, size: 5, fill: paint } };
        /** @type {UPlot.Series.Value} */
        const value = (_plot, _value, _series, step) => (step === null ? "" : shown(values[step]));
        return { label: name, stroke: paint, value, ...look };
      }),
    ],
  };
  const heights = isStacked ? stacked(series) : series.map(({ values }) => values);
  const plot = new Plot(options, [labels.map((_, step) => step), ...heights], holder);
  new ResizeObserver(() => plot.setSize({ width: holder.clientWidth, height: HEIGHT })).observe(holder);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.redraw());
}

for (const holder of document.querySelectorAll("div")) {
  if (holder.dataset.chart) draw(holder);
}
